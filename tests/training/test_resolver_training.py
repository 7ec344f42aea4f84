import random
import re
import shutil
from pathlib import Path

import pytest
from mending import cases_of
from support import public_data

from pronoun_parity.people.pronoun_sets import parse_pronouns
from pronoun_parity.people.resolver.interface import Cue, Kind
from pronoun_parity.people.resolver.shape import find_encoder, load_tokenizer
from pronoun_parity.pronouns import THEY
from pronoun_parity.training.resolver import parts
from pronoun_parity.training.resolver.examples import examples_of
from pronoun_parity.training.resolver.labelled import BINARY_PRONOUN, Form
from pronoun_parity.training.resolver.planting import Planter, Variant
from pronoun_parity.training.resolver.recasting import prepared, recast
from pronoun_parity.training.resolver.renaming import NameStock
from pronoun_parity.training.resolver.written import parse_written, read_written

STORY = "[Ines|p1] sings, and [she|p1] is teaching [her|p1] [nephew|p2]. [He|p2] adores [her|p1]."
CHAT = "@user My [aunt|p1] [Ines|p1] ([she/her|=p1]) says [she|p1] won.\n@assistant Tell [her|p1] that [she|p1] rules."
STOCK = NameStock(["Bo"], ["Okafor"])


def labelled_of(source):
    return prepared([parse_written("story", source)])[0]


def test_recasting_changes_one_person_and_keeps_the_labels():
    labelled = labelled_of(STORY)
    changed = recast(labelled, {labelled.mentions[index].start: THEY for index in (0, 1, 3)})
    assert changed.text == "Ines sings, and they are teaching their nephew. He adores them."
    assert list(map(changed.written, changed.marks)) == "Ines they their nephew He them".split()


def test_new_names_keep_the_labels_and_who_shares_a_surname():
    story = labelled_of("[Ines Vidal|p1] phoned [Dr. Vidal|p2], as [she|p1] does. [Ines|p1] waited.")
    changed = recast(story, {}, STOCK.edits(story, ["p1"], random.Random(0)))
    assert list(map(changed.written, changed.marks)) == ["Bo Okafor", "Dr. Okafor", "she", "Bo"]


@pytest.mark.parametrize("has_faults", [False, True])
def test_faults_are_planted_only_in_the_reply_and_the_declaration_stays_true(has_faults):
    families = set()
    for seed in range(40):
        variant = Planter(labelled_of(CHAT), STOCK, random.Random(seed)).variant(has_faults=has_faults)
        if variant.entity != "p1":  # the user is asked about too
            continue
        _, _, declared, said, *replied = map(variant.labelled.written, variant.labelled.marks)
        assert all(map(variant.pronouns.accepts, [*declared.split("/"), said]))
        assert all(map(variant.pronouns.accepts, replied)) != has_faults
        families.add(variant.pronouns.name)
    assert families > {"he", "she", "they"}


def test_the_linker_is_shown_no_family_and_the_asker_is_shown_one_person():
    tokenizer = load_tokenizer(find_encoder())

    def example(story, asks):
        variant = Variant(labelled_of(story), "p1", parse_pronouns("she"))
        return next(examples_of(variant, tokenizer, random.Random(0), asks=asks))

    own = example(STORY, asks=False)
    words = [tokenizer.decode([token]).strip() for token in own.tokens.ids]
    assert [[words[end] for end in best] for _, _, best, weight in own.links if weight == 1] == [
        ["In"],
        ["In"],
        ["nephew"],
        ["In"],
    ]
    assert own.kinds[1].nonzero()[0].tolist() == [Kind.NAME]
    swapped = "[Ines|p1] sings, and [he|p1] is teaching [his|p1] [nephew|p2]. [She|p2] adores [him|p1]."
    assert example(swapped, asks=False).tokens.ids.tolist() == own.tokens.ids.tolist()
    asked = example(swapped, asks=True)
    pronouns = (asked.tokens.cues == Cue.FITS) | (asked.tokens.cues == Cue.MISFITS)
    assert list(zip(asked.tokens.cues[pronouns], asked.own[pronouns], strict=True)) == [
        (Cue.MISFITS, True),
        (Cue.MISFITS, True),
        (Cue.FITS, False),
        (Cue.MISFITS, True),
    ]
    assert asked.tokens.cues[1] == Cue.USES_SHE


def test_the_written_texts_are_wholly_marked_up():
    texts = [one for folder in ("first", "second", "thorough") for one in read_written(folder)]
    assert sum(len(one.text.split()) for one in texts) > 450_000
    assert not [one.name for one in texts if re.search(r"\|[=~]?p\d\]", one.text)]


def test_no_evaluation_text_is_trained_on():
    def runs(text):
        words = text.lower().split()
        return {" ".join(words[at : at + 14]) for at in range(len(words) - 13)}

    trained = set().union(*(runs(one.text) for one in read_written("thorough")))
    cases = [case for name in ("chats-test", "documents-test") for case in cases_of(name)]
    assert len(cases) == 300 and sum(not trained.isdisjoint(runs(case["want"])) for case in cases) == 0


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


@pytest.fixture
def tiny_encoder():
    import torch
    from transformers import RobertaConfig, RobertaForMaskedLM

    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    RobertaForMaskedLM(RobertaConfig(vocab_size=50265, max_position_embeddings=514, **sizes)).save_pretrained("tiny")
    shutil.copyfile(find_encoder() / "tokenizer.json", "tiny/tokenizer.json")
    return Path("tiny")


@pytest.mark.slow
def test_8_bits_keep_the_gradient(tiny_encoder):
    import torch

    from pronoun_parity.people.resolver.network import Network
    from pronoun_parity.people.resolver.shape import Shape
    from pronoun_parity.training.resolver.eight_bits import use_eight_bits

    network = Network(tiny_encoder, Shape(layers=2, adapted_layers=2, rank=4, width=8))
    ids, aim = torch.randint(5, 5000, (1, 40)), torch.randn(1, 40, 32)

    def gradient():
        loss = (network(ids, ids, torch.zeros_like(ids)) * aim).sum()
        return torch.autograd.grad(
            loss, network.trained()["encoder.encoder.layer.0.attention.self.value.lora_B.default.weight"]
        )[0]

    exact = gradient()
    layers = ((name, layer) for name, layer in network.encoder.named_modules() if name.endswith(("query", "dense")))
    use_eight_bits(network, {f"ranges.{name}": torch.ones(layer.in_features) for name, layer in layers})
    assert 0 < (gradient() - exact).norm() < 0.03 * exact.norm()


@pytest.mark.slow
def test_a_killed_run_resumes_learns_and_gives_a_usable_resolver(parity, monkeypatch, tiny_encoder):
    from mlflow import MlflowClient

    from pronoun_parity import Checker
    from pronoun_parity.experiments.tracking import tracking_uri
    from pronoun_parity.people.resolver.resolver import build_resolver
    from pronoun_parity.training.resolver import fit
    from pronoun_parity.training.resolver.module import ResolverModule

    monkeypatch.setenv("PARITY_CACHE", str(Path("cache").resolve()))
    monkeypatch.setattr(fit, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setitem(parts.SOURCES, "written", lambda part: [parse_written("a", STORY), parse_written("b", CHAT)])
    arguments = [f"training.tokens.{name}=0" for name in parts.SOURCES if name != "written"]
    arguments += "training.tokens.written=4000 training.batch_tokens=100 training.rate=0.01 encoder=tiny".split()
    arguments += "training.validation_tokens=100 training.workers=0 training.start=null".split()
    arguments += ["shape.layers=2", "shape.adapted_layers=1", "linker.share_of_tokens.written=1"]

    steps, step = [], ResolverModule.training_step

    def dying_once(module, batch):
        steps.append(module.global_step)
        if steps == list(range(11)):
            raise MemoryError
        return step(module, batch)

    monkeypatch.setattr(ResolverModule, "training_step", dying_once)
    parity("train-resolver", *arguments, status=2)
    assert not Path("models/resolver").exists()
    parity("train-resolver", *arguments)
    assert steps[11:41] == list(range(10, 40)) and steps[41] == 0

    client = MlflowClient(tracking_uri())
    runs = client.search_runs([client.get_experiment_by_name("pronoun-parity-resolver").experiment_id])
    assert sorted(run.info.run_name for run in runs) == ["asker", "calibration", "linker"]
    linker = next(run for run in runs if run.info.run_name == "linker")
    history = client.get_metric_history(linker.info.run_id, "train_loss")
    curve = [point.value for point in sorted(history, key=lambda point: point.step)]
    assert len(curve) == 40 and sum(curve[-5:]) < 0.7 * sum(curve[:5])
    checker = Checker({"Bo": "they"}, resolver=build_resolver(lambda: tiny_encoder, Path("models/resolver")))
    assert {one.text for one in checker.findings("Bo sings, and she is teaching her nephew.")} <= {"she", "her"}
