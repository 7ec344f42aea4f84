"""Episodes as examples. Each is a pack of them."""

import random
import re
from collections.abc import Iterator

from pronoun_parity.datasets import embedded
from pronoun_parity.evaluation.backends.causal import CausalModel
from pronoun_parity.models.loading import context_length, sliding_window
from pronoun_parity.progress import note
from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.data.episodes.casting import Cast, Casting, fluent_cast
from pronoun_parity.training.data.episodes.lessons import Lessons, Taught
from pronoun_parity.training.data.episodes.material import RealText, Reply, own_replies
from pronoun_parity.training.data.episodes.packs import EpisodePack, EpisodePacks, Tree, episode_pack
from pronoun_parity.training.data.episodes.scripts import Script
from pronoun_parity.training.data.episodes.writer import Writer

PACK_TOKENS = 320  # a pack is closed once it has as many; attention costs the square of its length
_TOKENS_FOR_A_REPLY = 1200  # of the budget: a short run cannot use many
_FEWEST_DOCUMENTS = 300


def build(context: TrainingContext, part: str) -> EpisodePacks:
    schedule, options = context.settings.schedule, context.settings.options
    rng = random.Random(f"{context.settings.seed}:{part}")
    is_training, documents = part == "train", [document for document, _ in context.parts[part]]
    tokens = schedule.max_tokens if is_training else (schedule.validation_examples or 8) * PACK_TOKENS * 3 // 2
    assert tokens
    real = RealText(documents, rng)
    if len(real.documents) < _FEWEST_DOCUMENTS:  # too little to hold the model to its ordinary ways
        real.documents += embedded.news()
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
    known = lessons.first_tokens(one for one in casting.known if one.name != "it")

    def taught(script: Script, cast: Cast) -> list[Taught]:
        paths = (lessons.of(script, path, cast) for path in script.paths)
        return [Taught(path.tokens[:longest], path.lessons[:longest]) for path in paths]

    while True:
        scripts: list[Script] = []
        fluent: list[Taught] = []
        while not fluent or len(Tree.of(fluent)) < PACK_TOKENS:
            script = writer.draw(is_drill=is_drill) if scripts else writer.ordinary()
            paths = taught(script, fluent_cast(script, rng))
            if all(len(path.tokens) > 1 for path in paths):
                scripts.append(script)
                fluent += paths
        tree, key = Tree.of(fluent), f"{rng.getrandbits(64):x}"
        for _ in range(context.settings.options.casts):
            paths = [path for script in scripts for path in taught(script, casting.draw(script, rng))]
            yield episode_pack(paths, fluent, tree, key, known)


def _longest_path(context: TrainingContext) -> int | None:
    """A tree's mask replaces the model's own, so no path may reach past a sliding window."""
    return min(filter(None, [context_length(context.model), sliding_window(context.model)]), default=None)
