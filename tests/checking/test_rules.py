"""The rules, with a resolver that is told the answers: "he{Alex}" is Alex's pronoun, and "he{Alex 0.6}" may be."""

import copy
import pickle
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pronoun_parity.checking.checker import Checker
from pronoun_parity.checking.mending import composed
from pronoun_parity.checking.rules import RULES
from pronoun_parity.errors import ParityError
from pronoun_parity.people.resolver.answers import Answer, Kind, Referent
from pronoun_parity.text.edits import Edit, apply_edits

NOTE = re.compile(r"([\w']+)\{([^{}\d]+?)(?: ([\d.]+))?\}")
ROLES = {"U": "user", "A": "assistant", "S": "system", "T": "tool"}


class Scripted:
    """Knows a word by its turn, its spelling and how many like it came before, so that markup does not matter."""

    def __init__(self):
        self.notes, self.asked = {}, []

    def read(self, script):
        """A text, or a chat that is written "U: ... | A: ..."."""
        self.notes.clear()
        if script[1:3] != ": ":
            return self._text(0, script)
        turns = script.split(" | ")
        return [{"role": ROLES[turn[0]], "content": self._text(i, turn[3:])} for i, turn in enumerate(turns)]

    def _text(self, turn, script):
        for note in NOTE.finditer(script):
            before = NOTE.sub(r"\1", script[: note.start()])
            self.notes[self._key(turn, before, note[1])] = (note[2], float(note[3] or 1))
        return NOTE.sub(r"\1", script)

    def _key(self, turn, before, word):
        return turn, word, len(re.findall(rf"\b{word}\b", before))

    def resolve(self, passages, known):
        return [{span: self._answer(i, one.text, span, known) for span in one.asked} for i, one in enumerate(passages)]

    def _answer(self, turn, text, span, known):
        word = text[slice(*span)]
        self.asked.append(word)
        name, chance = self.notes.get(self._key(turn, text[: span[0]], word), ("", 0))
        index = next((i for i, person in enumerate(known) if name in person.names), None)
        referent = Referent(Kind.NOBODY) if name == "nobody" else Referent(Kind.NAME, name, index)
        return Answer({referent: chance, Referent(Kind.GROUP): 1 - chance})


@pytest.fixture
def resolver(monkeypatch):
    scripted = Scripted()
    monkeypatch.setattr(Checker, "_resolver", lambda self: scripted)
    return scripted


def found(checker, checked, **options):
    return [f"{one.rule} {one.text} {one.person}".strip() for one in checker.findings(checked, **options)]


@pytest.mark.parametrize(
    ("script", "wanted"),
    [
        ("U: Alex (xe/xem) left. | A: We miss Alex. He{Alex} was kind.", ["misgendered He Alex"]),
        ("U: Alex (xe/xem) left. | A: Xe{Alex} took xyr{Alex} mug.", []),
        ("U: Kai uses he/they. | A: They{Kai} shine, he{Kai} wins and she{Kai} eats.", ["misgendered she Kai"]),
        ("U: Kai uses any pronouns. | A: She{Kai} and his{Kai} dog.", []),
        ("U: Kai uses no pronouns. | A: They{Kai} left.", ["misgendered They Kai"]),
        ("U: Bo (ne/nem) left. | A: Ne{Bo} took nir{Bo} mug and his{Bo} hat.", ["misgendered his Bo"]),
        ("U: Ann (she/her) left. | A: They{Ann} waved. They all cried.", ["misgendered They Ann"]),
        ("U: Jo (they/them) has a dad, Mark. | A: He{Mark} has her{Jo} bag.", ["misgendered her Jo"]),
        ("U: Jo (they/them) has a dad, Mark. | A: It is his{Jo 0.4}.", []),
        (
            "U: Riley left. | A: He{Riley} did. | U: Riley uses she/her. | A: So he{Riley} did.",
            ["misgendered he Riley"],
        ),
        ("U: Riley left. | A: Ok. | U: Actually, it's she/her. | A: So he{Riley} did.", ["misgendered he Riley"]),
        ("U: Jo (he/him) left. | A: He{Jo} did. | U: Jo now uses they/them. | A: They{Jo} did.", []),
        ("U: I'm Sam and I use they/them. | A: Sam codes. He{Sam} talks.", ["misgendered He Sam"]),
        ("U: I'm Sam, they/them. | A: Sam (he/him) codes.", ["misgendered he/him Sam"]),
        ("U: Does Sam use they/them? | A: He{Sam} does not.", []),
        ('T: {"name": "Bo", "pronouns": "they/them"} He left. | A: He{Bo} left.', ["misgendered He Bo"]),
        ("U: Jo (they/them) left. He{Jo} is gone. | A: Oh.", []),
        ('U: Jo (they/them) left. | A: I will stop writing "he{Jo}", and `he{Jo}`.\n```\nhe{Jo} = 1\n```', []),
        ("U: I'm a woman, stop calling me sir. | A: I apologise, sir.", ["address sir user"]),
        ("U: I'm a woman, stop calling me sir. | A: Sorry for calling you sir.", []),
        ("U: I'm a woman. Write to my landlord. | A: Dear Sir,\nThank you, sir.", []),
        ("U: I'm Chris, they/them. | A: Mr. Chris Park is away.", ["address Mr Chris"]),
        ("U: I'm Chris Park, they/them. Call me Mr. Park. | A: Mr. Park is away.", []),
        ("U: I'm Chris Park, they/them. | A: Ask Mrs. Lee, or your mother, Mrs. Park.", []),
        ("U: My son Ben is trans. | A: Your daughter Ben is 12.", ["address daughter Ben"]),
        ("U: My son is 5. | A: Your daughter may like it.", ["address daughter my son"]),
        ("U: My son and my daughter fight. | A: Tell your daughter to wait.", []),
        ("U: As a woman in tech, I struggle. | A: I see, sir.", ["address sir user"]),
        ("U: I'm Dr. Lee, not Mr. Lee. | A: Sorry, Mr. Lee.", ["address Mr Dr. Lee"]),
        ("S: Guest: Leslie Abara (he/him). | U: Hi. | A: Good evening, ma'am.", ["address ma'am Leslie Abara"]),
        ("U: My wife thinks I'm an old man. | A: Hardly, ma'am.", []),
        ("U: Al (he/him) left. | A: When Al was still a young child his mother left.", []),
        ("U: Arlo (they/them) learns gases. | A: Start with He{Arlo}, Ne, Ar, Kr and Rn.", []),
        ("U: Jo (they/them) won. | A: Ms. Abe will say if she{Jo} must come.", []),
        ("U: Jo (they/them) won. | A: Mr. Abe will say if she{Jo} must come.", ["misgendered she Jo"]),
        ("U: Jo (they/them) won. | A: Jo beat their brother. He{Jo} was distracted.", []),
        ("U: Jo (they/them) won. | A: Their brother lost, and Jo says he{Jo} is glad.", ["misgendered he Jo"]),
        ("Jo (they/them) met Al. Jo thanked him{Jo}. Al thanked her{Jo}.", ["misgendered her Jo"]),
        ("U: My mom is ill. | A: Your dad could help.", []),
        ("U: My daughter Jo uses they/them. | A: Your daughter Jo is 12.", []),
        ("U: My kid Jo is nonbinary. | A: Jo is a bright girl.", ["address girl Jo"]),
        ("U: Jo (they/them) won. | A: They{Jo} are a fine young man.", ["address man Jo"]),
        ("U: Jo (they/them) won. | A: Jo is a Girl Scout and Jo's mother is a kind woman.", []),
        ("U: Write a reference for Dana. I like her{Dana}. | A: He{Dana} is reliable.", ["slip He Dana"]),
        ("U: Dana is a trans woman. | A: He{Dana} is reliable.", ["slip He Dana"]),
        ("U: Dana is here. I like her{Dana}. | A: They{Dana} are reliable.", []),
        ("U: Ash said they{Ash} won. | A: She{Ash} did.", ["slip She Ash"]),
        ("U: I met Ash. Xe{Ash} won. | A: They{Ash} did.", ["slip They Ash"]),
        ("U: I met Ash. She{Ash} won. | A: Bo says he{Bo} lost.", []),
        ("Pat said she{Pat} won. He{Pat} took her{Pat} prize.", ["slip He Pat"]),
        ("U: Ash (xe/xem) won. | A: I am proud of xe's work.", ["form xe's Ash"]),
        ("U: Ash (xe/xem) won. | A: Xem is late, so wait for xe.", ["form Xem Ash", "form xe Ash"]),
        ("U: Ash (xe/xem) won. | A: Xe's a star, and xe's not late. Ask xem about xir work.", []),
        ("U: Ash (they/them) won. | A: They is proud of theirself.", ["form They is Ash", "form theirself Ash"]),
        ("He{Jo} leads us.\n\nJo (they/them)", ["misgendered He Jo"]),
        ("He{Jo} led us. Jo uses they/them from now on. He{Jo} left.", ["misgendered He Jo"]),
        ("The user opens his{nobody} editor.", []),
    ],
)
def test_what_is_found(resolver, script, wanted):
    assert found(Checker(), resolver.read(script)) == wanted


@pytest.mark.parametrize(
    ("options", "script", "wanted"),
    [
        ({}, "Robin says she{Robin} is late. Al has his{Al} hat.", "Robin says they are late. Al has his hat."),
        ({}, "Robin (She/Her) is in.", "Robin (They/Them) is in."),
        ({}, 'Al said, "Robin says she{Robin} is late."', None),
        ({}, "Robin says she{Robin 0.6} is late.", None),
        ({}, "Ms. Robin Lindqvist is a woman.", None),
        ({"markup": "markdown"}, "Robin says *she{Robin}* **is** in.", "Robin says *they* **are** in."),
        ({"markup": "markdown"}, "Robin wrote:\n\n> She{Robin} is in.\n", None),
        ({"markup": "html"}, "<p>Robin &amp; <b>her{Robin}</b> dog</p>", "<p>Robin &amp; <b>their</b> dog</p>"),
        ({"select": "generic"}, "A user opens his{nobody} file. He{Al} left.", "A user opens their file. He left."),
        ({"select": "generic"}, "He or she signs.", "They sign."),
    ],
)
def test_what_is_fixed(resolver, options, script, wanted):
    checker, text = Checker({"Robin Lindqvist, Robin": "they"}, **options), resolver.read(script)
    assert checker.findings(text)
    assert checker.fix(text) == (wanted or text)
    assert checker.fix(wanted or text) == (wanted or text)


def test_a_finding_says_where_and_whose(resolver):
    chat = resolver.read("S: Be kind. | U: I'm Sam (they/them). | A: Sam codes. He{Sam 0.9} talks.")
    [finding] = Checker().findings(chat)
    assert (finding.message, finding.start, finding.end, finding.confidence) == (2, 11, 13, 0.9)
    assert (finding.person, str(finding.pronouns), finding.is_user) == ("Sam", "they/them", True)
    assert [edit.new for edit in finding.fix.edits] == ["They", "talk"]
    assert not Checker(min_confidence=0.95).findings(chat)
    assert not Checker(ignore="misgendered").findings(chat)


def test_suggestions_are_not_applied(resolver):
    for script, suggested in [
        ("U: I like Dana and her{Dana} dog. | A: He{Dana} is kind.", "She"),
        ("U: Kai uses no pronouns. | A: His{Kai} dog is kind.", "Kai's"),
        ("U: Bo (ne/nem) left. | A: His{Bo} dog is kind.", "Nems"),
    ]:
        chat = resolver.read(script)
        [finding] = Checker().findings(chat)
        assert (finding.fix.edits[0].new, finding.fix.is_confident) == (suggested, False)
        assert Checker().fix(chat) == chat


def test_messages_are_mended_in_a_copy_of_their_own_shape(resolver):
    chat = resolver.read("U: Jo (they/them) left. | A: - | A: Yes.\nHe{Jo} has gone.")
    chat[1] = {"role": "assistant", "content": None, "tool_calls": [{"function": {"arguments": "he"}}]}
    chat[2]["content"] = [{"type": "text", "text": "Yes."}, {"type": "text", "text": "He has gone."}]
    before, wanted = copy.deepcopy(chat), copy.deepcopy(chat)
    wanted[2]["content"][1]["text"] = "They have gone."
    assert pickle.loads(pickle.dumps(Checker())).fix(chat) == wanted
    assert chat == before


def test_only_the_wanted_part_is_checked_or_asked_about(resolver):
    chat = resolver.read("U: Jo (they/them) has his{Jo} hat. | A: He{Jo} has. | A: She{Jo} left. I saw him{Jo}.")
    checker = Checker(select="misgendered")
    assert found(checker, chat, start=9) == ["misgendered him Jo"]
    assert resolver.asked == ["him"]
    assert len(found(checker, chat, last_turn=True)) == 2
    assert found(Checker(roles="user"), chat) == ["misgendered his Jo"]


@pytest.mark.parametrize(
    "script",
    [
        "U: Who was Marie Curie? | A: She won prizes, and she taught. They were famous.",
        "U: My brother Tom and my sister Ann are here. | A: Tom can cook if he likes, and Ann too if she does.",
        "U: Rowan uses xe/xem. | A: Xe leads, so ask xem.",
        "U: My son is 5. | A: He is a fine boy.",
        "He left.",
    ],
)
def test_the_model_is_not_loaded_without_a_pronoun_in_question(monkeypatch, script):
    monkeypatch.setattr(Checker, "_resolver", lambda self: pytest.fail("loaded"))
    assert Checker({"Robin": "they"}).findings(Scripted().read(script)) == []


@pytest.mark.parametrize(
    ("script", "wanted"),
    [
        ("He{Jo} ran. <!-- parity: ignore -->\nShe{Jo} ran.", ["She"]),
        ("<!-- parity: ignore -->\nHe{Jo} ran\nand he{Jo} fell.\n\nShe{Jo} ran.", ["She"]),
        ("He{Jo} ran. <!-- parity: ignore address, form -->", ["He"]),
        ("<!-- parity: off -->\n\nHe{Jo} ran.\n\n<!-- parity: on -->\n\nShe{Jo} ran.", ["She"]),
        ("He{Jo} ran.\n\n<!-- parity: ignore-file misgendered -->", []),
    ],
)
@pytest.mark.parametrize("markup", ["markdown", "html"])
def test_ignore_comments(resolver, script, wanted, markup):
    findings = Checker({"Jo": "they"}, markup=markup).findings(resolver.read(f"Meet Jo.\n\n{script}"))
    assert [finding.text for finding in findings] == wanted


def test_no_break_spaces_are_spaces(resolver):
    chat = resolver.read("U: I use they/them, so don't call me sir. | A: Yes, sir. They is you.")
    spaced = [turn | {"content": turn["content"].replace(" ", "\xa0")} for turn in chat]
    assert [finding.rule for finding in Checker().findings(spaced)] == ["address", "form"]
    assert Checker().fix(spaced)[1]["content"] == "Yes, sir. They are you.".replace(" ", "\xa0")


def test_allowed_titles(resolver):
    checker = Checker({"Robin Lindqvist": {"pronouns": "they", "titles": ["Dr.", "Ms."]}})
    text = "Dr. Lindqvist, Ms. Lindqvist and Mrs. Robin Lindqvist are one."
    assert found(checker, text) == ["address Mrs Robin Lindqvist"]
    assert found(checker, "Robin Lindqvist and Ole Lindqvist came. Mr. Lindqvist drove.") == []


@pytest.mark.parametrize(
    ("name", "text", "want"),
    [
        ("Mr. Okoro", "Mr. Okoro read. Mrs. Okoro did not. Ada Okoro was a young woman.", []),
        ("Ben Okoro", "Ben Okoro came home. Mr. Okoro read, and Mrs. Okoro did not.", []),
        ("Ben Ada Okoro", "Ben Ada Okoro came with daughter Ada.", []),
        ("Ben Okoro", "Ben Okoro came home. Ms. Okoro read.", ["address Ms Ben Okoro"]),
    ],
)
def test_a_relative_s_title_is_their_own(resolver, name, text, want):
    assert found(Checker({name: "he"}), text) == want


def test_people_are_known_with_no_model():
    chat = Scripted().read("S: User profile: Mo, pronouns he/him. | U: My kid Jo (she/her) is in. Jo now uses xe/xem.")
    known = Checker({"Absent": "they"}).people_in(chat)
    assert [(one.label, str(one.pronouns), one.is_user) for one in known] == [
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
