"""The resolver with the weights that ship."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, public_data

from pronoun_parity import Checker, ParityError
from pronoun_parity.people.person import Directory, Person
from pronoun_parity.people.reading import Reading
from pronoun_parity.people.resolver.interface import Cue, Excerpt, Kind
from pronoun_parity.people.resolver.resolver import build_resolver, load_resolver
from pronoun_parity.people.resolver.shape import ASKER, find_encoder, load_tokenizer
from pronoun_parity.people.resolver.tokens import tokenize
from pronoun_parity.people.resolver.weights import SHIPPED, read_network
from pronoun_parity.people.turns import Turn
from pronoun_parity.pronouns import FAMILIES, HE, SHE, THEY, parse_family
from pronoun_parity.text import slots

pytestmark = pytest.mark.slow
MADE_UP = parse_family("kle/klem/klir/klirs/klemself")


def read(text, *names):
    """Return the cast, and the start of each pronoun."""
    reading = Reading([Turn(None, text)], Directory(Person((name,)) for name in names), load_resolver(), [MADE_UP])
    starts = [mention.start for mention in reading.document.mentions(0)]
    reading.read(starts)
    return reading.cast, starts


def chances_of_given(text, name):
    cast, starts = read(text, name)
    return [sum(chance for member, chance in cast.whose(start).items() if member.given) for start in starts]


@pytest.mark.parametrize("family", [HE, SHE, THEY, FAMILIES["xe"], MADE_UP], ids=lambda family: family.forms[0])
@pytest.mark.parametrize("name", ["Margaret Osei", "Thomas Osei"])
def test_any_name_can_have_any_family(name, family):
    template = "{name} is a chemist. {nom} joined us in May, and {pos_dep} first paper is out."
    chances = chances_of_given(slots.fill(template, slots.Person(name, family)), name)
    assert len(chances) == 2 and min(chances) > 0.8


def test_a_name_s_usual_gender_changes_no_link():
    texts = (f"Margaret met Thomas after {word} left work." for word in ("he", "she"))
    he, she = (chances_of_given(text, "Thomas") for text in texts)
    assert he == pytest.approx(she)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Robin Lindqvist hired four students, and they all loved the work.", Kind.GROUP),
        ("My sister says she wants to join.", Kind.PERSON),
        ("Replace the batteries when they run out.", Kind.THING),
        ("Every applicant must bring his own pencil.", Kind.NOBODY),
    ],
)
def test_people_are_told_from_groups_things_and_nobody(text, kind):
    cast, (start,) = read(text)
    assert cast.kind(start, Kind.PERSON) > 0.5 if kind is Kind.PERSON else cast.kind(start, Kind.PERSON) < 0.3
    assert (cast.kind(start, Kind.NOBODY) > 0.5) == (kind is Kind.NOBODY)


def test_a_person_is_followed_far_beyond_one_window():
    later = "She spent that winter in the archive, and her notes filled another shelf.\n\n" * 120
    text = f"Dr. Lindqvist is a historian. She began in 1990.\n\n{later}"
    findings = Checker({"Robin Lindqvist": "they"}, min_confidence=0.2).findings(text)
    assert len(findings) > 0.9 * 241 and findings[-1].start > len(text) - 200


@pytest.mark.parametrize("filler", ["語" * 900, "\ud800<s>\x00" * 20, "a" * 3000], ids=["dense", "odd", "unbroken"])
def test_odd_text_is_read(filler):
    assert chances_of_given(f"{filler} Robin said that she was late. {filler}", "Robin")[0] > 0.5


def test_8_bits_and_numpy_give_what_pytorch_gives():
    import torch

    from pronoun_parity.people.resolver.network import Network

    text = "When Ines called Tomas about the lease, she was angry, since he had lost her only copy of it."
    excerpt, weights = Excerpt(text, cues=((5, 9, Cue.USES_UNKNOWN),)), read_network(SHIPPED, ASKER)
    network = Network(find_encoder(), weights.shape).eval()
    network.load_state_dict({name: torch.from_numpy(one) for name, one in weights.tensors.items()}, strict=False)
    (tokens,) = tokenize(load_tokenizer(find_encoder()), excerpt)
    ids, partners, cues, _, is_target = (torch.tensor(row[None]) for row in tokens)
    with torch.inference_mode():
        states, offered = network(ids, partners, cues), is_target[:, None] & ~torch.eye(ids.shape[1], dtype=bool)
        own = network.own_logits(states, network.pointer(states), offered, cues).sigmoid()[0]
    (found,), starts = load_resolver().ask([excerpt]), [text.index(f" {word} ") + 1 for word in ("she", "he", "her")]
    wanted = [own[tokens.starts.tolist().index(start)].item() for start in starts]
    assert np.allclose([found[start] for start in starts], wanted, atol=0.1) and wanted[0] > 0.5 > wanted[1]


@pytest.mark.skipif(platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs QEMU on x86")
def test_a_cpu_without_vnni_gives_the_same_states():
    program = """
import sys
from pronoun_parity.people.resolver import encoders, interface, shape, tokens, weights
encoder = shape.find_encoder()
(row,) = tokens.tokenize(shape.load_tokenizer(encoder), interface.Excerpt("Ines called, and she was angry."))
encoders.onnx_encoder(encoder, weights.read_network(weights.SHIPPED, shape.ASKER))(row).tofile(sys.argv[1])
"""
    for name, emulator in {"own": [], "haswell": ["qemu-x86_64", "-cpu", "Haswell"]}.items():
        subprocess.run([*emulator, sys.executable, "-c", program, name], check=True)
    own, haswell = (np.fromfile(name, np.float32) for name in ("own", "haswell"))
    assert np.linalg.norm(own - haswell) < 0.01 * np.linalg.norm(own)  # overflow makes it 0.06


def test_it_is_right_on_most_of_a_sample_of_gap():
    from pronoun_parity.training.resolver.parts import gap_items
    from resolver import gap_answer

    public_data("gap")
    items = gap_items("dev")[::5]
    right = [gap_answer(item) == {label for label, own in zip("AB", item.truth, strict=True) if own} for item in items]
    assert np.mean(right) > 0.75  # guessing gives 0.45


def test_a_resolver_of_format_1_opens_and_links_the_pronouns():
    folder = "src/pronoun_parity/people/resolver/trained"
    archive = subprocess.run(["git", "archive", "02fcf55", folder], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "-x"], input=archive.stdout, check=True)
    resolver, text = build_resolver(find_encoder, Path(folder)), "Robin (they/them) is new. He runs his lab."
    assert Checker(resolver=resolver).fix(text) == "Robin (they/them) is new. They run their lab."
    excerpt, start = Excerpt("Robin told Ana that they won."), len("Robin told Ana that ")
    assert resolver.link([excerpt])[0][start] != load_resolver().link([excerpt])[0][start]


@pytest.mark.parametrize(
    "command", [["check", "--person", "Robin=they"], ["rewrite", "--person", "Robin", "--to", "they"]]
)
def test_commands_work_on_a_machine_with_an_nvidia_driver(command):
    Path("bin").mkdir()
    Path("bin/nvidia-smi").write_text("#!/bin/sh\necho 580.1\n")
    Path("bin/nvidia-smi").chmod(0o755)
    environment = os.environ | {"PATH": f"{Path('bin').resolve()}{os.pathsep}{os.environ['PATH']}"}
    arguments = [sys.executable, "-m", "pronoun_parity", *command, *["--fix"] * (command[0] == "check")]
    text = "Robin is new. I saw her painting, and he was glad."
    result = subprocess.run(arguments, input=text, env=environment, capture_output=True, text=True)
    assert "Traceback" not in result.stderr and result.stdout.startswith("Robin is new. I saw the"), result.stderr


def test_the_weights_are_small_and_have_a_card():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 25_000_000
    assert "LitBank" in (SHIPPED / "README.md").read_text()


def test_a_folder_without_the_encoder_is_named(tmp_path):
    with pytest.raises(ParityError, match=r"lacks config\.json"):
        load_resolver(tmp_path).load()
