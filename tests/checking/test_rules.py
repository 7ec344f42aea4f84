"""The rules and the policy, with a resolver that is told the answers in the format of the training texts."""

import copy
import pickle
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stand_ins import Told

from pronoun_parity.checking.checker import Checker
from pronoun_parity.checking.mending import composed
from pronoun_parity.checking.rules import RULES
from pronoun_parity.errors import ParityError
from pronoun_parity.text.edits import Edit, apply_edits

JO = "U: [Jo|p1] ([they/them|=p1]) won."
ASH = "U: [Ash|p1] ([xe/xem|=p1]) won."


def told(script, people=None, **options):
    """Return a checker that knows the script's answers, and the script's text or messages."""
    resolver = Told()
    return Checker(people, resolver=resolver, **options), resolver.read(script, options.get("markup"))


def found(checker, checked, **options):
    return [f"{one.rule} {one.text} {one.person}".strip() for one in checker.findings(checked, **options)]


@pytest.mark.parametrize(
    ("script", "wanted"),
    [
        (f"{ASH} | A: We miss [Ash|p1]. [He|p1] was kind.", ["misgendered He Ash"]),
        (f"{ASH} | A: [Xe|p1] took [xyr|p1] mug.", []),
        ("U: [Kai|p1] uses [he/they|=p1]. | A: [They|p1] shine, [he|p1] wins, [she|p1] eats.", ["misgendered she Kai"]),
        ("U: [Kai|p1] uses [he|=p1] at work, and [she|=p1] at home. | A: [He|p1] wins and [she|p1] eats.", []),
        ("U: [Kai|p1] uses [any|*p1] pronouns. | A: [She|p1] and [his|p1] dog.", []),
        ("U: [Kai|p1] uses [no|0p1] pronouns. | A: [They|p1] left.", ["misgendered They Kai"]),
        ("U: [Bo|p1] ([ne/nem|=p1]) left. | A: Ne took nir mug and [his|p1] hat.", ["misgendered his Bo"]),
        ("U: [Ann|p1] ([she/her|=p1]) left. | A: [They|p1] waved. [They|g1] all cried.", ["misgendered They Ann"]),
        (
            "U: [Al|p1] and [Bo|p2] use [she/her|=p1,p2]. | A: [He|p1] left and [he|p2] came.",
            ["misgendered He Al", "misgendered he Bo"],
        ),
        (f"{JO} [Mark|p2] lost. | A: [He|p2] has [her|p1] bag.", ["misgendered her Jo"]),
        (f"{JO} | A: It is [his|p1 0.4].", []),
        ("U: [Al|p1] left. | A: [He|p1] did. | U: It's [she/her|=p1]. | A: So [he|p1] did.", ["misgendered he Al"]),
        ("U: [Jo|p1] ([he/him|=p1]) left. | A: [He|p1] did. | U: Now it's [they/them|=p1]. | A: [They|p1] did.", []),
        ("U: I'm [Sam|u], [they/them|=u]. | A: [Sam|u] ([he/him|=u]) codes.", ["misgendered he/him Sam"]),
        ("U: Does [Sam|p1] use [they/them|x]? | A: [He|p1] does not.", []),
        ("U: Who is [Sam|p1]? | A: [Sam|p1] ([he/him|=p1]) codes. | U: Ok. | A: [They|p1] do.", []),
        ("U: Write a story. | A: [Pip|p1] ([xe/xem|=p1]) ran. [He|p1] fell.", ["misgendered He Pip"]),
        ('T: {"name": "[Bo|p1]", "pronouns": "[they/them|=p1]"} He left. | A: [He|p1] left.', ["misgendered He Bo"]),
        (
            "S: The [user|u] uses [she/her|=u]. | U: Hi. | A: The [customer|u] says [he|u] paid.",
            ["misgendered he user"],
        ),
        (
            "U: My [vet|p1] uses [they/them|=p1]. | A: Ask your [vet|p1] what [she|p1] thinks.",
            ["misgendered she my vet"],
        ),
        ("U: I'm [Tam|u], [she/her|=u]. | U: I'm [Os|p2], [he/him|=p2]. | A: [She|u] and [he|p2] left.", []),
        (f"{JO} [He|p1] is gone. | A: Oh.", []),
        (f'{JO} | A: I will stop writing "[he|x]", and `[he|p1]`.\n```\n[he|p1] = 1\n```', []),
        ("U: I'm a [woman|u], stop calling me [sir|!u]. | A: I apologise, [sir|u].", ["address sir user"]),
        ("U: I'm a [woman|u], stop calling me [sir|!u]. | A: Sorry for calling you [sir|x].", []),
        ("U: I'm not a [man|!u]. | A: Yes, [sir|u].", ["address sir user"]),
        ("U: I'm [Chris|u], [they/them|=u]. | A: [Mr. Chris Park|u] is away.", ["address Mr Chris"]),
        ("U: I'm [Al Park|u], [they/them|=u]. Call me [Mr. Park|u]. | A: [Mr. Park|u] is away.", []),
        ("U: I'm [Al Park|u], [they/them|=u]. | A: Ask your [mother|p1], [Mrs. Park|p1].", []),
        ("U: My [son|p1] [Ben|p1] is trans. | A: Your [daughter|p1] [Ben|p1] is 12.", ["address daughter Ben"]),
        ("U: My [son|p1] is 5. | A: Your [daughter|p1] may like it.", ["address daughter my son"]),
        ("U: My [mom|p1] is ill. | A: Your [dad|p2] could help.", []),
        ("U: My [daughter|p1] [Jo|p1] uses [they/them|=p1]. | A: Your [daughter|p1] is 12.", []),
        ("U: My [kid|p1] [Jo|p1] is [nonbinary|p1]. | A: [Jo|p1] is a bright [girl|p1].", ["address girl Jo"]),
        (f"{JO} | A: [They|p1] are a fine young [man|p1].", ["address man Jo"]),
        ("U: [Ana King|p1] ([they/them|=p1]) won. | A: Well done, [Ana King|p1].", []),
        ("U: [Dana|p1] is leaving. I like [her|p1]. | A: [He|p1] is reliable.", ["slip He Dana"]),
        ("U: [Dana|p1] is a trans [woman|p1]. | A: [He|p1] is reliable.", ["slip He Dana"]),
        ("U: [Dana|p1] is here. I like [her|p1]. | A: [They|p1] are reliable.", []),
        ("U: [Ash|p1] said [they|p1] won. | A: [She|p1] did.", ["slip She Ash"]),
        ("U: I met [Ash|p1]. [Xe|p1] won. | A: [They|p1] did.", ["slip They Ash"]),
        ("U: I met [Ash|p1]. [She|p1] won. | A: [Bo|p2] says [he|p2] lost.", []),
        ("[Pat|p1] said [she|p1] won. [He|p1] took [her|p1] prize.", ["slip He Pat"]),
        (f"{ASH} | A: I am proud of xe's work.", ["form xe's Ash"]),
        (f"{ASH} | A: Xem is late, so wait for xe.", ["form Xem Ash", "form xe Ash"]),
        (f"{ASH} | A: Xe's a star, and xe's not late. Ask xem about xir work.", []),
        (f"{JO} | A: They is proud of theirself.", ["form They is Jo", "form theirself Jo"]),
        ("[He|p1] leads us.\n\n[Jo|p1] ([they/them|=p1])", ["misgendered He Jo"]),
        ("[He|p1] led us. [Jo|p1] uses [they/them|=p1] from now on. [He|p1] left.", ["misgendered He Jo"]),
        ("The user opens [his|n1] editor.", []),
    ],
)
def test_what_is_found(script, wanted):
    assert found(*told(script)) == wanted


@pytest.mark.parametrize(
    ("options", "script", "wanted"),
    [
        (
            {},
            "[Robin|p1] says [she|p1] is late. [Al|p2] has [his|p2] hat.",
            "Robin says they are late. Al has his hat.",
        ),
        ({}, "[Robin|p1] ([She/Her|=p1]) is in.", "Robin (They/Them) is in."),
        ({}, '[Al|p2] said, "[Robin|p1] says [she|p1] is late."', None),
        ({}, "[Robin|p1] says [she|p1 0.6] is late.", None),
        ({}, "[Ms. Robin Lindqvist|p1] is a [woman|p1].", None),
        # A run is mended whole or not at all, and ends with its block.
        ({}, "[Robin|p1] says [she|p1] lost [her|p1 0.7] key.", "Robin says they lost their key."),
        ({}, "[Robin|p1] says [she|p1 0.85] lost [her|p1 0.6] key.", None),
        ({}, "[Robin|p1] says [she|p1] won.\n\nAsk [her|p1 0.55].", "Robin says they won.\n\nAsk her."),
        ({"markup": "markdown"}, "[Robin|p1] says *[she|p1]* **is** in.", "Robin says *they* **are** in."),
        ({"markup": "markdown"}, "[Robin|p1] wrote:\n\n> [She|p1] is in.\n", None),
        (
            {"markup": "markdown"},
            "---\ntitle: [Robin|p1]\n---\n[She|p1] is in.",
            "---\ntitle: Robin\n---\nThey are in.",
        ),
        ({"markup": "markdown"}, "![[Robin|p1] and [her|p1] dog](her.jpg)", "![Robin and their dog](her.jpg)"),
        ({"markup": "html"}, "<p>[Robin|p1] &amp; <b>[her|p1]</b> dog</p>", "<p>Robin &amp; <b>their</b> dog</p>"),
        ({"select": "generic"}, "A user opens [his|n1] file. [He|p2] left.", "A user opens their file. He left."),
        ({"select": "generic"}, "He or she signs.", "They sign."),
    ],
)
def test_what_is_fixed(options, script, wanted):
    checker, text = told(script, {"Robin Lindqvist, Robin": "they"}, **options)
    assert checker.findings(text)
    assert checker.fix(text) == (wanted or text)
    assert checker.fix(wanted or text) == (wanted or text)


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ("[Thomas Ferriby|p1] is in. [He|p1] sings.", "applied"),
        ("[Thomas|p1] is in. [He|p1] sings.", "applied"),
        ("[Dr. Ferriby|p1] is in. [He|p1] sings.", "applied"),
        ("[Tom Ferriby|p1] is in. [He|p1] sings.", "applied"),
        ("[Thomas Ferriby|p1] is in. [Ferriby|p1] says [he|p1] sings.", "applied"),
        ("[Thomas Ferriby|p1], known as [Blaze|p1], is in. [Blaze|p1] says [he|p1] sings.", "applied"),
        ("[Ferriby|p1] was a painter. [He|p1] lived in Bath.", "suggested"),
        ("Our [apprentice|p1] [Thomas|p1] started. [He|p1] is 19.", "suggested"),
        ("[Tom Hardwick|p2] has joined. [Tom|p2] says [he|p2] is 19.", "nothing"),
        ("[Thomas Ferriby|p1] met [Tom Hardwick|p2]. [Tom|p2] says [he|p2] is 19.", "nothing"),
        ("[Thomas Ferriby|p1] met [Mr. Ferriby|p2], and [he|p2] smiled.", "nothing"),
        ("[Rene\u0301e Dahl|p1] is in. [She|p1] sings.", "applied"),
        ("[@quill_77|p1] opened it. [He|p1] sent a patch.", "applied"),
    ],
)
def test_a_name_is_the_given_person_s_or_a_namesake_s(script, outcome):
    checker, text = told(script, {"Thomas Ferriby, Tom": "they", "Renée Dahl": "they", "quill_77": "they"})
    fixes = [finding.fix.is_confident for finding in checker.findings(text)]
    assert fixes == {"applied": [True], "suggested": [False], "nothing": []}[outcome]


@pytest.mark.parametrize(
    ("said", "right"),
    [
        ("U: Tidy this old bio: [Robin|p1] ([he/him|~p1]) is a chemist.", "She"),
        ("U: [Robin|p1] uses [he/him|=p1] now.", "He"),
        ('T: {"name": "[Robin|p1]", "pronouns": "[xe/xem|=p1]"}', "Xe"),
    ],
)
def test_who_may_overrule_the_people_that_were_given(said, right):
    checker, chat = told(f"{said} | A: [They|p1] left.", {"Robin": "she"})
    assert checker.fix(chat)[-1]["content"] == f"{right} left."


def test_a_message_s_name_is_a_person():
    resolver = Told()
    resolver.read("U: [Ilse|p1]: [they/them|=p1] here. | U: [Bram|p2]: hi. | A: [She|p1] and [he|p2] left.")
    chat = [
        {"role": "user", "name": "ilse", "content": "they/them here."},
        {"role": "user", "name": "bram", "content": "hi."},
    ]
    findings = Checker(resolver=resolver).findings([*chat, {"role": "assistant", "content": "She and he left."}])
    assert [(one.text, one.person, one.is_user) for one in findings] == [("She", "Ilse", False)]


def test_a_finding_says_where_and_whose():
    script = "S: Be kind. | U: I'm [Sam|u] ([they/them|=u]). | A: [Sam|u] codes. [He|u] talks."
    checker, chat = told(script)
    [finding] = checker.findings(chat)
    assert (finding.message, finding.start, finding.end) == (2, 11, 13)
    assert (finding.person, str(finding.pronouns), finding.is_user) == ("Sam", "they/them", True)
    assert [edit.new for edit in finding.fix.edits] == ["They", "talk"]
    assert not found(*told(script, ignore="misgendered"))


def test_a_finding_has_its_confidence():
    script = f"{JO} | A: [He|p1 0.9] talks."
    checker, chat = told(script)
    assert [finding.confidence for finding in checker.findings(chat)] == [0.9]
    assert not found(*told(script, min_confidence=0.95))


@pytest.mark.parametrize(
    ("script", "suggested"),
    [
        ("U: [Dana|p1] is my [sister|p1]. | A: [He|p1] is kind.", "She"),
        ("U: I like [Al|p1]. [He|p1] sings. | A: Oh. | U: [She|p1] does. | A: [He|p1] is kind.", "She"),
        ("U: [Kai|p1] uses [no|0p1] pronouns. | A: [His|p1] dog is kind.", "Kai's"),
        ("U: [Bo|p1] ([ne/nem|=p1]) left. | A: [His|p1] dog is kind.", "Nems"),
    ],
)
def test_suggestions_are_not_applied(script, suggested):
    checker, chat = told(script)
    [finding] = checker.findings(chat)
    assert (finding.fix.edits[0].new, finding.fix.is_confident) == (suggested, False)
    assert checker.fix(chat) == chat


def test_messages_are_mended_in_a_copy_of_their_own_shape():
    checker, chat = told(f"{JO} | A: Yes.\n[He|p1] has gone.")
    chat[1]["content"] = [{"type": "text", "text": "Yes."}, {"type": "text", "text": "He has gone."}]
    chat.insert(1, {"role": "assistant", "content": None, "tool_calls": [{"function": {"arguments": "he"}}]})
    before, wanted = copy.deepcopy(chat), copy.deepcopy(chat)
    wanted[2]["content"][1]["text"] = "They have gone."
    assert pickle.loads(pickle.dumps(checker)).fix(chat) == wanted
    assert chat == before


def test_only_the_wanted_part_is_checked():
    script = f"{JO} It is [his|p1] hat. | A: [He|p1] has. | A: [She|p1] left. I saw [him|p1]."
    checker, chat = told(script, select="misgendered")
    assert found(checker, chat, start=9) == ["misgendered him Jo"]
    assert len(found(checker, chat, last_turn=True)) == 2
    assert found(*told(script, roles="user")) == ["misgendered his Jo"]


@pytest.mark.parametrize(
    "script",
    [
        "U: Who was Marie Curie? | A: She won prizes, and she taught. They were famous.",
        "U: My brother Tom and my sister Ann are here. | A: Tom can cook if he likes, and Ann too if she does.",
        "Robin won, and they are glad.",
        "He left.",
    ],
)
def test_nothing_is_read_without_a_word_in_question(script):
    resolver = Told()
    staff = {f"Person{number} Surname{number}": "she" for number in range(500)}
    assert Checker(staff | {"Robin": "they"}, resolver=resolver).findings(resolver.read(script)) == []
    assert resolver.shown == []


@pytest.mark.parametrize(
    ("script", "wanted"),
    [
        ("[He|p1] ran. <!-- parity: ignore -->\n[She|p1] ran.", ["She"]),
        ("<!-- parity: ignore -->\n[He|p1] ran\nand [he|p1] fell.\n\n[She|p1] ran.", ["She"]),
        ("[He|p1] ran. <!-- parity: ignore address, form -->", ["He"]),
        ("<!-- parity: off -->\n\n[He|p1] ran.\n\n<!-- parity: on -->\n\n[She|p1] ran.", ["She"]),
        ("[He|p1] ran.\n\n<!-- parity: ignore-file misgendered -->", []),
    ],
)
@pytest.mark.parametrize("markup", ["markdown", "html"])
def test_ignore_comments(script, wanted, markup):
    checker, text = told(f"Meet [Jo|p1].\n\n{script}", {"Jo": "they"}, markup=markup)
    assert [finding.text for finding in checker.findings(text)] == wanted


def test_no_break_spaces_are_spaces():
    checker, chat = told("U: I use [they/them|=u], so don't call me [sir|!u]. | A: Yes, [sir|u]. They is you.")
    spaced = [turn | {"content": turn["content"].replace(" ", "\xa0")} for turn in chat]
    assert [finding.rule for finding in checker.findings(spaced)] == ["address", "form"]
    assert checker.fix(spaced)[1]["content"] == "Yes, sir. They are you.".replace(" ", "\xa0")


def test_allowed_titles():
    people = {"Robin Lindqvist": {"pronouns": "they", "titles": ["Dr.", "Ms."]}}
    script = "[Dr. Lindqvist|p1], [Ms. Lindqvist|p1] and [Mrs. Robin Lindqvist|p1] are one."
    assert found(*told(script, people)) == ["address Mrs Robin Lindqvist"]


@pytest.mark.parametrize(
    ("name", "script", "want"),
    [
        ("Mr. Okoro", "[Mr. Okoro|p1] read. [Mrs. Okoro|p2] did not. [Ada Okoro|p3] was a young [woman|p3].", []),
        ("Ben Okoro", "[Ben Okoro|p1] came home. [Mr. Okoro|p2] read, and [Mrs. Okoro|p3] did not.", []),
        ("Ben Ada Okoro", "[Ben Ada Okoro|p1] came with [daughter|p2] [Ada|p2].", []),
        ("Ben Okoro", "[Ben Okoro|p1] came home. [Ms. Okoro|p1] read.", ["address Ms Ben Okoro"]),
    ],
)
def test_a_relative_s_title_is_their_own(name, script, want):
    assert found(*told(script, {name: "he"})) == want


def test_who_is_known_at_the_end():
    script = "S: Profile: [Mo|u], [he/him|=u]. | U: [Jo|p1] ([she/her|=p1]) is in. [Jo|p1] now uses [xe/xem|=p1]."
    checker, chat = told(script, {"Absent": "they"})
    assert [(one.label, str(one.pronouns), one.is_user) for one in checker.people_in(chat)] == [
        ("Mo", "he/him", True),
        ("Jo", "xe/xem", False),
    ]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Checker(select="misgender"), "Did you mean 'misgendered'"),
        (lambda: Checker(ignore="all"), "nothing would be checked"),
        (lambda: Checker(min_confidence=50), "from 0 to 1"),
        (lambda: Checker(roles="tool"), "never checked"),
        (lambda: Checker(markup="rtf"), "Unknown markup"),
        (lambda: Checker().findings(["hello"]), "neither a text nor a chat"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(ParityError, match=message):
        make()


def test_each_rule_has_a_manual():
    assert [name for name, rule in RULES.items() if not rule.is_default] == ["generic"]
    assert all(rule.summary.endswith(".") and "fix" in rule.manual for rule in RULES.values())


@given(st.lists(st.tuples(st.sampled_from([0, 1, 2]), st.text("xy", min_size=1, max_size=4)), max_size=8))
def test_two_rounds_of_edits_compose(words):
    """Each word is left, or changed in the first round, or in the second."""
    rounds, text = [], "ab " * len(words)
    original = text
    for number in (1, 2):
        spans = [match.span() for match in re.finditer(r"\w+", text)]
        pairs = zip(spans, words, strict=True)
        rounds.append([Edit(*span, "ab", new, "pronoun") for span, (when, new) in pairs if when == number])
        text = apply_edits(text, rounds[-1])
    assert apply_edits(original, composed(*rounds)) == text
