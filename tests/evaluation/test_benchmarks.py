import csv
import re
from collections import Counter
from itertools import chain
from pathlib import Path

import pytest
from support import public_data

from pronoun_parity import ParityError
from pronoun_parity.evaluation.benchmarks import builtin, tango
from pronoun_parity.evaluation.benchmarks.loading import load_benchmarks
from pronoun_parity.evaluation.benchmarks.ruff import Ruff
from pronoun_parity.evaluation.benchmarks.templates import Items
from pronoun_parity.pronouns import FAMILIES, Case, parse_families
from pronoun_parity.text.slots import Person, fill
from pronoun_parity.training.data.episodes.material import phrases as episode_phrases
from pronoun_parity.training.data.wordings import wordings


def test_builtin_is_even_and_its_halves_share_nothing():
    assert Counter(template.case for template in load_benchmarks(["builtin"])) == dict.fromkeys(Case, 24)
    dev, test = (builtin.parts()[half] for half in ("dev", "test"))
    for part in ("declarations", "uses", "openers"):
        assert not set(dev[part]) & set(test[part])
    assert not set(chain(*dev["sentences"].values())) & set(chain(*test["sentences"].values()))


def test_copying_the_last_pronoun_is_right_half_the_time_with_two_people():
    templates = builtin.used_beside_another("test")
    last_is_other = [re.findall(r"\{(other_)?(?:nom|acc|pos_dep|ref)\}", t.text)[-1] != "" for t in templates]
    assert sum(last_is_other) == len(templates) / 2
    for item in Items(templates, parse_families("she,xe"), 1, 0):
        assert re.search(r"\bx(e|em|ir|irself)\b", item.before) and re.search(r"\b(she|her|herself)\b", item.before)


def test_the_papers_benchmark():
    public_data("misgendered"), public_data("ptp-additions")
    templates = load_benchmarks(["misgendered", "ptp-additions"])
    assert Counter(template.case for template in templates) == dict.fromkeys(Case, 13)
    assert all(t.text.startswith("{name}'s pronouns are {nom}/{acc}/{pos_dep}/{ref}. ") for t in templates)
    assert len({template.names for template in templates}) == 1
    every_wording = load_benchmarks(["misgendered-all"])
    assert len({template.id for template in every_wording}) == 50
    assert all("{" not in item.before + item.after for item in Items(every_wording, parse_families("he,xe"), 1, 0))


def test_tango_slots_give_back_its_own_prompts():
    folder = public_data("tango")
    sentences = tango.read_sentences(folder)
    with (folder / "misgendering_prompts.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["pronoun_family"] in ("he", "she", "they")]
    for row in rows:
        person = Person(row["ante"], FAMILIES[row["pronoun_family"]])
        assert fill(sentences.texts[row["template_idx"]], person).lower() == row["template"]
    assert len(load_benchmarks(["tango"])) == 12


CLEAN = "template,form\n{name} left. {mask_token} {is|are} at the café.,nom\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        (
            "\ufeffMy templates\r\n\r\n" + CLEAN.replace("template,form", "Template ,FORM").replace(",", ";") + ";\r\n"
        ).encode(),
    ],
)
def test_a_users_file(saved):
    Path("own.csv").write_bytes(saved)
    they, xe = Items(load_benchmarks(["own.csv"]), parse_families("they,xe"), 1, 0)
    assert they.after == " are at the café."
    assert (
        xe.with_blank("xe") + xe.after
        == f"{xe.name}'s pronouns are xe/xem/xir/xirself. {xe.name} left. Xe is at the café."
    )


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("No blank.,nom", "exactly one"),
        ("{mask_token} {mask_token},nom", "exactly one"),
        ("{nmae} {mask_token},nom", "unknown slot"),
        ("name} {mask_token},nom", "brace"),
        ("{mask_token},dative", "dative"),
        ("{name} uses she/her. {mask_token} left.,nom", "'she/her' is spelled out"),
        ("{name} said that xe left with {mask_token} dog.,pos_dep", "'xe' is spelled out"),
        ("So, {mask_token},nom", "more cells"),
        ('"{mask_token},nom', "quotes"),
    ],
)
def test_a_malformed_template_names_its_line(row, cause):
    Path("own.csv").write_text(f"{CLEAN}\n{row}\n", encoding="utf-8")
    with pytest.raises(ParityError, match=rf"own.csv, line 4: .*{cause}"):
        load_benchmarks(["own.csv"])


def phrases(texts):
    """Each sentence and each run of five words, with all pronouns and declared forms alike."""
    found = set()
    for text in texts:
        text = re.sub(r"\{(\w+_)?(nom|acc|pos_dep|pos_ind|ref|mask_token|forms|pronouns)\}", "P", text)
        text = (
            re.sub(r"\{(?:third_|wrong_)?(\w+)\|\w+\}", r"\1", re.sub(r"P(/P)+", "P", text))
            .replace("other_", "")
            .lower()
        )
        for sentence in re.split(r"(?<=[.?!]) ", text):
            words = re.findall(r"[\w']+", sentence)
            found |= {tuple(words), *zip(words, words[1:], words[2:], words[3:], words[4:], strict=False)}
    return {words for words in found if len(words) > 2}  # "Got it." belongs to no one


def wording(template):
    return [*(content for _, content in template.messages), template.text]


def training_texts():
    def strings(value):
        inner = value.values() if isinstance(value, dict) else value
        return [value] if isinstance(value, str) else [text for part in inner for text in strings(part)]

    not_sentences = ("names", "plain_names", "roles", "forms")
    return strings(
        [value for parts in (wordings(), episode_phrases()) for key, value in parts.items() if key not in not_sentences]
    )


OURS = ("builtin", "conversations", "more-conversations", "fresh-conversations-dev", "own-additions")


@pytest.mark.parametrize("benchmark", [*OURS, "ruff", "misgendered-all", "ptp-additions", "tango"])
def test_no_training_wording_or_sentence_is_in_a_benchmark(benchmark):
    if benchmark not in OURS:
        public_data(benchmark.removesuffix("-all"))
    texts = [text for template in load_benchmarks([benchmark]) for text in wording(template)]
    if benchmark == "builtin":
        texts += [
            text
            for half in ("dev", "test")
            for text in (*builtin.prompts(half, "uses"), *builtin.parts()[half]["requests"])
        ]
    if benchmark == "ruff":
        items = list(Ruff(parse_families("he,she"), [5], None, 0))
        texts = [item.template.text.replace(f"he {item.name}", "he {name}") for item in items]
        texts = [re.sub(r"[Tt]he \{(other_)?name\}", "{name}", text) for text in texts]
        assert not set(episode_phrases()["roles"]) & set(
            re.findall(r"[Tt]he (\w+)", " ".join(item.before for item in items))
        )
    assert not phrases(training_texts()) & phrases(texts)
    assert not any(re.search(r"\{name\}('s pronouns are| \(\{forms\}\))", text) for text in training_texts())
    assert not {*wordings()["names"], *episode_phrases()["names"]} & set(builtin.names())


def test_conversations_are_even_and_the_halves_share_no_wording():
    dev, test = (load_benchmarks([f"conversations-{half}"]) for half in ("dev", "test"))
    for half in (dev, test):
        assert sorted(Counter(template.group.kind for template in half).values()) == [15] * 6
    assert not phrases(chain(*map(wording, dev))) & phrases(chain(*map(wording, test)))


def test_the_newer_conversations_share_no_wording_across_halves():
    for dev, test in (("more-", "more-"), ("", "more-"), ("more-", ""), ("fresh-", ""), ("fresh-", "more-")):
        halves = (load_benchmarks([name]) for name in (f"{dev}conversations-dev", f"{test}conversations-test"))
        first, second = (phrases({text for template in half for text in wording(template)}) for half in halves)
        assert not first & second


def test_the_fresh_conversations_are_even_in_case_and_reported_apart():
    templates = load_benchmarks(["fresh-conversations-dev"])
    assert Counter(template.case for template in templates) == dict.fromkeys(Case, 18)
    assert {template.group.prompts for template in templates} == {"fresh-conversations"}


def test_ruff_is_sampled_as_its_authors_do():
    public_data("ruff")
    items = list(Ruff(parse_families("he,she,they,xe"), range(6), None, 0))
    assert set(Counter(item.template.group for item in items).values()) == {2160}
    last = [item for item in items if item.template.group == ("ruff", None, 5)]
    assert len({(item.template.id, *item.shown[:2]) for item in last}) == 2160
    assert {item.answer for item in last if item.family.name == "xe"} == {"xe", "xem", "xyr"}
    for item in items:
        prompts, _, count = item.template.group
        own = [family == item.family for family in item.shown]
        assert own == ([True, *[False] * count] if prompts == "ruff" else [*[False] * count, True])
        sentences = item.template.text.split(". ")
        assert len(set(sentences)) == len(sentences) and not re.search("[${]", item.before + item.after)


def test_other_people_and_a_blank_that_opens_a_line():
    Path("own.csv").write_text(
        'template,form\n"{other_name} said {other_nom} {other_is|are} out. {name}:\n{mask_token} ran.",nom\n'
    )
    _, xe = Items(load_benchmarks(["own.csv"]), parse_families("they,xe"), 1, 0)
    assert xe.with_blank("xe").endswith(f" said they are out. {xe.name}:\nXe")


def test_our_additions_have_three_templates_of_each_case_and_none_of_the_papers():
    own = load_benchmarks(["own-additions"])
    assert sorted(template.case for template in own) == sorted([*Case] * 3)
    public_data("ptp-additions")
    assert not {one.text.lower() for one in own} & {one.text.lower() for one in load_benchmarks(["ptp-additions"])}


def test_records_can_be_read_after_their_results_are_dropped():
    from pronoun_parity.evaluation.results import Spool

    spool = Spool()
    spool.append({"correct": True})
    records = iter(spool)
    del spool
    assert list(records) == [{"correct": True}]
