"""Who is known to use what at the end of a chat, on model-written and model-labelled phrasings. No model is used."""

import pytest

from pronoun_parity.people.roster import Roster
from pronoun_parity.text.chats import ASSISTANT, SYSTEM, USER


def known(chat):
    """The turns are parted by " >> ", and are the user's and the assistant's by turns, after any "System: " one."""
    texts = chat.split(" >> ")
    turns = [(SYSTEM, texts.pop(0).removeprefix("System: "))] if chat.startswith("System: ") else []
    turns += [(ASSISTANT if index % 2 else USER, text) for index, text in enumerate(texts)]
    people = Roster(turns).with_pronouns
    return ", ".join(" ".join(["user"] * one.is_user + [*one.names[:1], one.pronouns.name]) for one in people)


@pytest.mark.parametrize(
    ("chat", "wanted"),
    [
        ("Imke put xe/xem on the form.", "Imke xe"),
        ("Imke has they/them in the staff directory.", "Imke they"),
        ("Imke settled on fae/faer last spring.", "Imke fae"),
        ("Imke asked for ze/zir.", "Imke ze"),
        ("Imke sticks with he/him.", "Imke he"),
        ("Imke's lanyard shows xe/xem.", "Imke xe"),
        ("Imke's form came back with they/them circled.", "Imke they"),
        ("My neighbour Imke signs off with ey/em these days.", "Imke ey"),
        ("Imke starts on Monday. The intake sheet gives xe/xem.", "Imke xe"),
        ("Imke is our new vet and feels most at home with they/them.", "Imke they"),
        ("I put she/they on my badge.", "user she/they"),
        ("Imke told me they/them.", "Imke they"),
        ("Imke told us to use xe/xem.", "Imke xe"),
        ("I asked Imke and the answer was xe/xem.", "Imke xe"),
        ("Imke says they/them is best.", "Imke they"),
        ("For Imke it should be xe/xem throughout.", "Imke xe"),
        ("Write a toast for Imke. Stick to xe/xem.", "Imke xe"),
    ],
)
def test_a_slashed_set_after_any_verb(chat, wanted):
    assert known(chat) == wanted


@pytest.mark.parametrize(
    "chat",
    [
        "Imke teaches xe/xem to the class.",
        "Imke wrote an essay about they/them.",
        "Imke explained ze/zir to me.",
        "Imke finds xe/xem confusing.",
        "Imke looked up fae/faer.",
        "Imke never put xe/xem on the form.",
        "Did Imke put xe/xem on the form?",
        "Imke may put xe/xem on the form.",
        "Imke had she/her on the form years ago.",
        "Imke removed she/her from the profile.",
        "Imke rejects he/him.",
        "Imke has trouble with they/them.",
        "Imke keeps forgetting xe/xem.",
        "Imke added they/them to the dropdown.",
        "Imke supports they/them users.",
        "Imke mistakenly wrote he/him.",
        "Imke built the form. It offers he/him, she/her and they/them.",
        "I just learned xe/xem.",
        "I love they/them as a word.",
        "I need a sentence with xe/xem.",
        "Give me three sentences with ze/zir.",
        "Imke is my tutor. Explain xe/xem.",
        "The style guide allows they/them.",
        "Imke wrote he/she in the contract.",
        "Imke translated they/them into Dutch.",
        "Imke gave up she/her.",
        "Imke stumbles over xe/xem.",
        "Imke can't get used to they/them.",
        "My dad makes fun of xe/xem.",
        "Instagram added they/them in 2021.",
        "Imke's mom keeps saying she/her.",
        "Imke runs HR. The system only stores he/him.",
        "Shakespeare wrote they/them for one person.",
        "Imke put he/him on Tavi's badge.",
        "Imke is my tutor. Write something with xe/xem.",
    ],
)
def test_a_slashed_set_that_is_nobodys(chat):
    assert known(chat) == ""


@pytest.mark.parametrize(
    ("chat", "wanted"),
    [
        ("Imke xe/xem, Tavi he/him, Oona she/her.", "Imke xe, Tavi he, Oona she"),
        ("Tonight's crew: Imke they/them, Tavi ze/zir. Draft the rota.", "Imke they, Tavi ze"),
        ("Imke she/her and Tavi he/him are hosting.", "Imke she, Tavi he"),
        ("Imke: xe/xem; Tavi: he/him", "Imke xe, Tavi he"),
        ("Pronouns: Imke xe/xem, Tavi he/him", "Imke xe, Tavi he"),
        ("Imke = xe/xem, Tavi = he/him", "Imke xe, Tavi he"),
        ("It's xe/xem for Imke and he/him for Tavi.", "Imke xe, Tavi he"),
        ("Imke uses xe/xem and Tavi he/him, so check the cards.", "Imke xe, Tavi he"),
        ("Imke, my landlord, takes xe/xem.", "Imke xe"),
        ("Imke, our drummer, favours they/them.", "Imke they"),
        ("Imke, my upholsterer, likes ze/zir.", "Imke ze"),
        ("My aunt picks she/they.", "my aunt she/they"),
        ("my friend jules uses he/him", "jules he"),
        ("Imke / night porter / xe/xem", "Imke xe"),
        ("Our next guest is Imke. Use xe/xem for this guest.", "Imke xe"),
        ("System: The user's welder, Imke, is fine with xe/xem.", "Imke xe"),
    ],
)
def test_lists_and_roles(chat, wanted):
    assert known(chat) == wanted


@pytest.mark.parametrize(
    ("chat", "wanted"),
    [
        ("I use xe/xem. My name is Imke.", "user Imke xe"),
        ("They/them, please. I'm Imke, by the way.", "user Imke they"),
        ("I'm Imke. I keep bees. My pronouns are ze/zir.", "user Imke ze"),
        ("Hello, this is Imke. My pronouns are xe/xem.", "user Imke xe"),
        ("I use xe/xem. My name's Imke.", "user Imke xe"),
        ("I use he/him. Snow here, sadly.", "user he"),
        ("Imke here. I use fae/faer.", "user Imke fae"),
        ("It's Imke again. I use he/him.", "user Imke he"),
        ("The name's Imke. I use he/him.", "user Imke he"),
        ("Call me Imke. >> Will do. >> Also, I use xe/xem.", "user Imke xe"),
        ("I use xe/xem. >> Noted. >> You can call me Imke.", "user Imke xe"),
        ("I use they/them. Please draft my bio.\n\nThanks,\nImke", "user Imke they"),
        ("I use he/him. I'm Dutch.", "user he"),
        ("I use he/him. I'm Tavi's brother.", "user he"),
        ("I use he/him. This is Imke, my sister.", "user he"),
        ("I use he/him. This is Python.", "user he"),
        ("This is Imke. She uses she/her. I use he/him.", "Imke she, user he"),
        ('I use he/him. Tavi wrote "I\'m Imke" on the card.', "user he"),
        ("I'm Imke. I use xe/xem. >> Hello. >> Reply to this: My name is Tavi.", "user Imke xe"),
    ],
)
def test_the_users_name_in_another_sentence(chat, wanted):
    assert known(chat) == wanted


@pytest.mark.parametrize(
    ("correction", "wanted"),
    [
        ("xe/xem, please.", "Imke xe"),
        ("They/them!", "Imke they"),
        ("*ze/zir", "Imke ze"),
        ("Wrong pronouns. Use xe/xem.", "Imke xe"),
        ("Not he. They/them.", "Imke they"),
        ("Sorry, I should have said: xe/xem.", "Imke xe"),
        ("I told you, xe/xem.", "Imke xe"),
        ("Could you use xe/xem instead?", "Imke xe"),
        ("The pronouns are fae/faer.", "Imke fae"),
        ("Oops, it's they/them.", "Imke they"),
        ("I use xe/xem, by the way.", "user xe"),
        ("My pronouns are xe/xem.", "user xe"),
        ("xe/xem for me, please.", "user xe"),
        ("they/them here.", "user they"),
    ],
)
def test_a_bare_correction_is_of_whoever_was_spoken_of(correction, wanted):
    assert known(f"Write a line about Imke. >> Imke keeps bees, and he sells honey. >> {correction}") == wanted


@pytest.mark.parametrize(
    ("chat", "wanted"),
    [
        ("Hi. >> Hello! What are your pronouns? >> xe/xem", "user xe"),
        ("Write to Imke. >> Gladly. Which pronouns should I use for you? >> xe/xem", "user xe"),
        ("Write to Imke. >> Gladly. Which pronouns does Imke use? >> xe/xem", "Imke xe"),
        ("I'm Imke. Write my bio. >> Imke keeps bees. He sells honey. >> xe/xem, please.", "user Imke xe"),
        ("Who is on call? >> Imke is, and he starts at six. >> They/them, please.", "Imke they"),
        ("My sister is ill. >> I hope your sister rests, and that he mends. >> she/her", "my sister she"),
        ("Write my bio for Etsy. >> He makes mugs. >> They/them, please.", "user they"),
        ("Help me write about Imke. >> He is a chef. >> xe/xem please", "Imke xe"),
        ("What is in Paris? >> The Louvre, sir. >> She/her, please.", "user she"),
    ],
)
def test_a_bare_set_answers_the_turn_before(chat, wanted):
    assert known(chat) == wanted


@pytest.mark.parametrize(
    ("asked", "reply", "answer", "known"),
    [
        ("Noor missed the bus.", "Is he late?", "Our list shows xe/xem.", [("Noor", "xe/xem")]),
        ("Noor missed the bus.", "Is he late?", "This passenger is xe/xem.", [("Noor", "xe/xem")]),
        ("Noor paints and I frame.", "Is his work good?", "xe/xem please", [("Noor", "xe/xem")]),
        ("Noor met the driver.", "Noor says he is late.", "The driver is xe/xem.", [("the driver", "xe/xem")]),
        ("Noor missed the bus.", "Is he late?", "Explain xe/xem to me.", []),
        ("Noor missed the bus.", "That is a pity.", "Our list shows xe/xem.", []),
    ],
)
def test_a_set_that_answers_a_wrong_pronoun_corrects_it(asked, reply, answer, known):
    roster = Roster([("user", asked), ("assistant", reply), ("user", answer)])
    assert [(one.label.replace("The", "the"), str(one.pronouns)) for one in roster.with_pronouns] == known
