"""Builds the training examples of episodes. Each example is a pack of several."""

import random
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice, zip_longest

from pronoun_parity.datasets import embedded
from pronoun_parity.evaluation.backends.causal import CausalModel
from pronoun_parity.models.loading import context_length, sliding_window
from pronoun_parity.progress import note
from pronoun_parity.text.chats import Chat
from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.data.episodes.casting import Cast, Casting, fluent_cast
from pronoun_parity.training.data.episodes.labelled import labelled_corpora, labelled_passages
from pronoun_parity.training.data.episodes.lessons import Lessons, Taught
from pronoun_parity.training.data.episodes.material import RealText, Reply, own_replies
from pronoun_parity.training.data.episodes.packs import (
    EpisodePack,
    EpisodePacks,
    Reading,
    TeacherPack,
    Tree,
    episode_pack,
)
from pronoun_parity.training.data.episodes.scripts import Pronoun, Script, Text
from pronoun_parity.training.data.episodes.writer import Writer

PACK_TOKENS = 240  # a pack is closed once its episodes have as many, and then gets its ordinary text
_TOKENS_FOR_A_REPLY = 1200  # of the budget: a short run cannot use many
_FEWEST_DOCUMENTS = 300
_TOKENS_FOR_CORPORA = 50_000  # a shorter run would use too few of their passages to be worth a download
_LAST_WORD = re.compile(r"\W*\w*\W?")


def build(context: TrainingContext, part: str) -> EpisodePacks:
    schedule, options = context.settings.schedule, context.settings.options
    rng = random.Random(f"{context.settings.seed}:{part}")
    is_training, documents = part == "train", [document for document, _ in context.parts[part]]
    tokens = schedule.max_tokens if is_training else (schedule.validation_examples or 8) * PACK_TOKENS * 3 // 2
    assert tokens
    real = RealText(documents, rng)
    if len(real.documents) < _FEWEST_DOCUMENTS:  # too little to hold the model to its ordinary ways
        real.documents += embedded.news()
    if is_training and options.long:
        corpora = labelled_corpora() if tokens >= _TOKENS_FOR_CORPORA else []
        real.passages = labelled_passages(corpora, rng)
        real.other_genres = [document.text for corpus in corpora for document in corpus]
    replies = _replies(context, min(options.own_replies, tokens // _TOKENS_FOR_A_REPLY) if is_training else 0, rng)
    words = set(re.findall("[a-z]+", " ".join(real.documents).lower()))
    casting = Casting(context.families, options.made_up, words)
    writer, packs = Writer(context.tokenizer, real, replies, options, rng), []
    drills = options.drills if is_training else 0
    for is_drill, share in ((True, drills), (False, 1 - drills)):
        drawn, stage, left = _packs(context, writer, is_drill, casting, rng), [], tokens * share
        while left > 0:
            stage.append(next(drawn))
            left -= stage[-1].rows.shape[1]
        packs += rng.sample(stage, len(stage))
    if is_training and (chats := sum(isinstance(document, Chat) for document in documents)):
        note(real.account_of_chats(chats))
    return EpisodePacks(packs)


def _replies(context: TrainingContext, count: int, rng: random.Random) -> tuple[list[Reply], list[Reply]]:
    if not count or not context.tokenizer.chat_template:  # a base model has no voice to keep
        return [], []
    note("Collecting the model's own replies.")
    with context.without_new_tokens():
        return own_replies(CausalModel(context.model, context.base_tokenizer), count, rng)


def _packs(
    context: TrainingContext, writer: Writer, is_drill: bool, casting: Casting, rng: random.Random
) -> Iterator[EpisodePack]:
    lessons, longest = Lessons(context.tokenizer, casting), _longest_path(context)
    known, casts = lessons.first_tokens(casting.common), context.settings.options.casts

    def taught(script: Script, cast: Cast) -> list[Taught]:
        paths = (
            lessons.of(script, _trimmed(path), cast, topic) for path, topic in zip_longest(script.paths, script.topics)
        )
        return [Taught(path.tokens[:longest], path.lessons[:longest]) for path in paths]

    def drawn(draw: Callable[[], Script]) -> tuple[Script, list[Taught]]:
        """Draw a script, and return it with its paths as the teacher reads them."""
        while True:
            script = draw()
            paths = taught(script, fluent_cast(script, rng))
            if all(len(path.tokens) > 1 for path in paths):
                return script, paths

    while True:
        scripts: list[Script] = []
        fluent: list[Taught] = []
        while not fluent or len(Tree.of(fluent)) < PACK_TOKENS:
            script, paths = drawn(partial(writer.draw, is_drill=is_drill))
            scripts.append(script)
            fluent += paths
        # Each cast has ordinary text of its own, since the same text again would hold the model in fewer places.
        ordinary = [drawn(writer.ordinary)[1][0] for _ in range(casts)]
        tree = Tree.of([*fluent, *ordinary])
        teacher, readings = (
            TeacherPack(f"{rng.getrandbits(64):x}", tree.rows),
            map(Reading, [*fluent, *ordinary], tree.nodes),
        )
        of_scripts = list(islice(readings, len(fluent)))
        for text in readings:
            cast_of = [casting.draw(script, rng) for script in scripts]
            paths = list(chain(*map(taught, scripts, cast_of)))
            yield episode_pack([*paths, text.path], [*of_scripts, text], teacher, known)


def _trimmed(path: Text) -> Text:
    """Cut a path at the word after its last pronoun. The rest would cost as much, and teach little."""
    last = max((number for number, part in enumerate(path) if isinstance(part, Pronoun)), default=None)
    if last is None or len(path) != last + 2 or not isinstance(rest := path[-1], str):
        return path
    return [*path[:-1], _LAST_WORD.findall(rest)[0].rstrip()]


def _longest_path(context: TrainingContext) -> int | None:
    """Return the most tokens in a path. A tree's mask replaces the model's, so a sliding window limits it too."""
    return min(filter(None, [context_length(context.model), sliding_window(context.model)]), default=None)
