import random
import shutil
from pathlib import Path

import pytest
from support import public_data

from pronoun_parity.people.resolver.shape import find_encoder, load_tokenizer
from pronoun_parity.pronouns import THEY
from pronoun_parity.training.resolver import parts
from pronoun_parity.training.resolver.examples import examples_of
from pronoun_parity.training.resolver.labelled import BINARY_PRONOUN, Form
from pronoun_parity.training.resolver.recasting import binary_mentions, recast
from pronoun_parity.training.resolver.renaming import NameStock
from pronoun_parity.training.resolver.written import parse_written, read_written

STORY = "[Ines|p1] sings, and [she|p1] is teaching [her|p1] [nephew|p2]. [He|p2] adores [her|p1]."


def test_recasting_changes_one_person_and_keeps_the_labels():
    labelled = parse_written("story", STORY)
    (mentions,) = binary_mentions([labelled])
    changed = recast(labelled, mentions, {mentions[index].start: THEY for index in (0, 1, 3)}).labelled
    assert changed.text == "Ines sings, and they are teaching their nephew. He adores them."
    assert [changed.text[one.start : one.end] for one in changed.marks] == "Ines they their nephew He them".split()


def test_new_names_keep_the_labels_and_who_shares_a_surname():
    story = parse_written("story", "[Ines Vidal|p1] phoned [Dr. Vidal|p2], as [she|p1] does. [Ines|p1] waited.")
    edits = NameStock(["Bo"], ["Okafor"]).edits(story, random.Random(0))
    changed = recast(story, [], {}, edits).labelled
    assert [changed.text[one.start : one.end] for one in changed.marks] == ["Bo Okafor", "Dr. Okafor", "she", "Bo"]


def test_an_example_links_to_the_name_or_else_the_description_and_hides_the_family():
    tokenizer = load_tokenizer(find_encoder())

    def example(story):
        labelled = parse_written("story", story)
        return next(examples_of(labelled, *binary_mentions([labelled]), tokenizer, random.Random(0), window=99, they=0))

    own = example(STORY)
    words = {index: tokenizer.decode([token]).strip() for index, token in enumerate(own.tokens.ids)}
    links = [([words[end] for end in one.words], len(one.same_pronouns)) for one in own.questions if one.weight == 1]
    assert links == [(["In"], 1), (["In"], 1), (["nephew"], 1), (["In"], 2)]
    swapped = example("[Ines|p1] sings, and [he|p1] is teaching [his|p1] [nephew|p2]. [She|p2] adores [him|p1].")
    assert (swapped.tokens.ids, swapped.tokens.partners) == (own.tokens.ids, own.tokens.partners)


def test_the_written_texts_are_wholly_marked_up():
    texts = [one for folder in ("first", "second", "long") for one in read_written(folder)]
    assert len(texts) > 800 and not [one.name for one in texts if "|p" in one.text]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["litbank", "gum"])
def test_a_corpus_s_labels_land_on_its_pronouns(name):
    public_data(name)
    texts = parts.SOURCES[name]("dev")
    pronouns = {(one.name, word.start()) for one in texts for word in BINARY_PRONOUN.finditer(one.text)}
    marked = {(one.name, mark.start) for one in texts for mark in one.marks if mark.form is Form.PRONOUN}
    assert len(pronouns) > 90 and len(pronouns & marked) > 0.97 * len(pronouns)
    assert not {one.name for one in texts} & {one.name for one in parts.SOURCES[name]("test")}


def test_gap_s_test_part_is_never_trained_on():
    public_data("gap")
    train, dev, test = ({item.name for item in parts.gap_items(part)} for part in ("train", "dev", "test"))
    assert (len(train), len(dev), len(test)) == (2254, 200, 2000) and len(train | dev | test) == 4454


@pytest.mark.slow
def test_a_killed_run_resumes_learns_and_gives_a_usable_resolver(parity, monkeypatch):
    import torch
    from mlflow import MlflowClient
    from transformers import RobertaConfig, RobertaForMaskedLM

    from pronoun_parity.experiments import resolver as experiment
    from pronoun_parity.experiments.tracking import tracking_uri
    from pronoun_parity.people.resolver.resolver import build_resolver
    from pronoun_parity.people.resolver.weights import read_weights
    from pronoun_parity.training.resolver import calibrating
    from pronoun_parity.training.resolver.module import ResolverModule

    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    RobertaForMaskedLM(RobertaConfig(vocab_size=50265, max_position_embeddings=514, **sizes)).save_pretrained("tiny")
    shutil.copyfile(find_encoder() / "tokenizer.json", "tiny/tokenizer.json")
    monkeypatch.setenv("PARITY_CACHE", str(Path("cache").resolve()))
    few = read_written("first")[:16]
    monkeypatch.setattr(parts, "read_written", lambda folder: few)
    arguments = [f"training.tokens.{name}=0" for name in ("litbank", "gum", "gap", "biographies")]
    arguments += "training.tokens.written=8000 training.batch_tokens=200 training.rate=0.02 encoder=tiny".split()
    arguments += "training.validation_tokens=100 training.names_alone=9 shape.layers=2 shape.adapted_layers=1".split()
    arguments += [f"second_stage.tokens.{name}=0" for name in ("litbank", "gum", "gap", "biographies", "more_written")]
    arguments += "second_stage.tokens.written=600 second_stage.validation_tokens=100".split()

    steps, step = [], ResolverModule.training_step

    def dying_once(module, batch):
        steps.append(module.global_step)
        if steps == list(range(31)):
            raise MemoryError
        return step(module, batch)

    monkeypatch.setattr(ResolverModule, "training_step", dying_once)
    parity("train-resolver", *arguments, status=2)
    assert not Path("models/resolver").exists()
    parity("train-resolver", *arguments)
    second_stage = steps.index(0, 1)
    assert steps[31:second_stage] == list(range(25, steps[second_stage - 1] + 1))

    client = MlflowClient(tracking_uri())
    runs = client.search_runs([client.get_experiment_by_name("pronoun-parity-resolver").experiment_id])
    first, run = sorted(runs, key=lambda run: run.data.params["stage"])
    history = client.get_metric_history(first.info.run_id, "train_loss")
    curve = [point.value for point in sorted(history, key=lambda point: point.step)]
    assert len(curve) == steps[second_stage - 1] + 1 and sum(curve[-5:]) < 0.9 * sum(curve[:5])
    # An adapter starts at 0, and the second stage is too short to take it far.
    assert (
        max(abs(one).max() for name, one in read_weights(Path("models/resolver")).tensors.items() if "lora_B" in name)
        > 0.02
    )
    weights = read_weights(Path("models/resolver"))
    loss = calibrating.loss_function(
        build_resolver(Path("tiny"), weights).linker, experiment.development_trials(["written"])
    )
    stored = run.data.metrics["development_loss"]
    assert loss(weights.weighing) == pytest.approx(stored, abs=1e-3)
    assert stored < loss(experiment.Weighing())
