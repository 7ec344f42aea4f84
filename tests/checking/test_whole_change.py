"""One entry mends a person's former name, title, nouns and pronouns. A stand-in is told whose each word is."""

import pytest
from stand_ins import Told

from pronoun_parity import Checker, ParityError
from pronoun_parity.people.files import as_people

MAREN = {"pronouns": "she", "former_names": ["Martin Oyelaran"], "titles": ["Ms"], "nouns": "feminine"}
ADA = {
    "Ada van Dyk": {"pronouns": "they", "former_names": ["James Théberge"], "titles": ["Dr", "Mx"], "nouns": "neutral"}
}
FULL = "[Martin Oyelaran|p1] is here. "


def review(script, people=None, markup=None, **entry):
    told = Told()
    text = told.read(script, markup)
    checker = Checker(people or {"Maren Oyelaran": MAREN | entry}, markup=markup, resolver=told)
    return text, checker.fix(text), checker.review(text, fix=True)


@pytest.mark.parametrize(
    ("script", "wanted"),
    [
        (FULL + "[Martin|p1]'s door is open.", "Maren Oyelaran is here. Maren's door is open."),
        ("[MARTIN OYELARAN|p1] and [Martin OYELARAN|p1]", "MAREN OYELARAN and Maren OYELARAN"),
        ("[Mr Martin Oyelaran|p1] says [he|p1] is in.", "Ms Maren Oyelaran says she is in."),
        ("[Treasurer Martin Oyelaran|p1] is in.", "Treasurer Maren Oyelaran is in."),
        ("[Councilman Martin Oyelaran|p1] is in.", "Councilwoman Maren Oyelaran is in."),
        (FULL + "Ask [Mr. Oyelaran|p1].", "Maren Oyelaran is here. Ask Ms. Oyelaran."),
        ("[Maren Oyelaran|p1] is here. Ask [Martin|p1].", "Maren Oyelaran is here. Ask Maren."),
        (
            "[Maren Oyelaran|p1] is a proud [father|p1], an [uncle|p1] and [Chairman|p1_].",
            "Maren Oyelaran is a proud mother, an aunt and Chairwoman.",
        ),
        (
            "[Maren Oyelaran|p1] is the [son|p1] of a [fisherman|p2].",
            "Maren Oyelaran is the daughter of a fisherman.",
        ),
    ],
)
def test_the_fix_keeps_the_shape(script, wanted):
    assert review(script)[1] == wanted


@pytest.mark.parametrize(
    ("script", "wanted"),
    [
        ("[James Theberge|p1] is a [sportsman|p1].", "Ada van Dyk is an athlete."),
        ("[James Théberge|p1] left. [James|p1]' desk is free.", "Ada van Dyk left. Ada's desk is free."),
        ("[James Théberge|p1] left. Ask [Mr Théberge|p1].", "Ada van Dyk left. Ask Mx van Dyk."),
        ("[James Théberge|p1] left. Ask [J. Théberge|p1] now.", "Ada van Dyk left. Ask A. van Dyk now."),
        ("[Ada van Dyk|p1] is an [uncle|p1].", "Ada van Dyk is an uncle."),  # English has no settled word
    ],
)
def test_a_new_surname_and_neutral_words(script, wanted):
    assert review(script, ADA)[1] == wanted


@pytest.mark.parametrize(
    ("former", "today", "written", "wanted"),
    [
        ("Martin Oyelaran", "Maren Oyelaran", "Martin J. Oyelaran", "Maren J. Oyelaran"),
        ("Martin Oyelaran", "Maren Oyelaran", 'Martin "Oz" Oyelaran', 'Maren "Oz" Oyelaran'),
        ("Martin John Oyelaran", "Maren Oyelaran", "Martin John Oyelaran", "Maren Oyelaran"),
        ("Martin John Oyelaran", "Maren Oyelaran", "John Oyelaran", "John Oyelaran"),
        ("Anna Schmidt", "Anna Berg", "Anna Maria Schmidt", "Anna Maria Berg"),
        ("Anna Schmidt", "Anna Eva Berg", "Dr. Schmidt", "Dr. Berg"),
        ("Anna van der Berg", "Anna Smith", "Dr. van der Berg", "Dr. Smith"),
        ("Ana García López", "Ana Ruiz Soto", "Dr. García López", "Dr. Ruiz Soto"),
        ("Tom Reyes", "Sky", "Tom Reyes", "Sky"),
        ("Marty", "Maren Oyelaran", "Marty", "Maren"),
    ],
)
def test_names_of_other_shapes(former, today, written, wanted):
    fixed = review(f"[{today}|p1] is in. Ask [{written}|p1] now.", {today: {"former_names": [former]}})[1]
    assert fixed == f"{today} is in. Ask {wanted} now."


@pytest.mark.parametrize(
    ("script", "wanted"),
    [
        ("[Martin Oyelaran|p1]\n[martin.oyelaran|p1^]@example.org", "Maren Oyelaran\nmartin.oyelaran@example.org"),
        ("Full name: [Martin Oyelaran|p1], Senior Lecturer", "Full name: Maren Oyelaran, Senior Lecturer"),
        (FULL + "Previously, [Martin|p1] sang.", "Maren Oyelaran is here. Previously, Maren sang."),
        (FULL + "So are Mr and [Mrs Oyelaran|p1].", "Maren Oyelaran is here. So are Mr and Mrs Oyelaran."),
        (FULL + "So is [Martin Keane|p2]. Ask [Martin|p1].", "Maren Oyelaran is here. So is Martin Keane. Ask Martin."),
    ],
)
def test_what_stands_around_a_name(script, wanted):
    assert review(script)[1] == wanted


@pytest.mark.parametrize(
    ("titles", "old", "new"),
    [
        (["Dr"], "Mr", "Dr"),
        (["Miss"], "Mr.", "Miss"),
        (["Ms", "Dame"], "Sir", "Dame"),
        (["Ms"], "Sir", "Sir"),
        ([], "Mr", "Mr"),
        (["Ms"], "Dr", "Dr"),
    ],
)
def test_a_title_becomes_the_first_that_fits(titles, old, new):
    assert review(f"Ask [{old} Maren Oyelaran|p1] now.", titles=titles)[1] == f"Ask {new} Maren Oyelaran now."


def test_pronouns_alone_do_not_settle_nouns():
    text, fixed, found = review("[Maren|p1] is a [father|p1].", {"Maren": "she"})
    assert fixed == text and [(one.text, one.fix) for one in found.findings] == [("father", None)]


@pytest.mark.parametrize(
    "script",
    [
        "[Maren Oyelaran|p1] met [Martin Hale|p2]. [Martin|p2] says [he|p2] is well.",
        "[Maren Oyelaran|p1] has come. Her [nephew|p2] [Martin|p2] says [he|p2] is well.",
        "[Maren Oyelaran|p1] thanked [Martin|p2], and [he|p2] smiled.",
        "[Maren Oyelaran|p1] is here. So is [Martin Oyelaran Jr|p2] now.",
        "[Maren Oyelaran|p1] is [Dr Oyelaran|p1]. Her [father|p2], [Mr Oyelaran|p2], says [he|p2] is well.",
        "[Maren Oyelaran|p1] lives on Martin Street.",
    ],
)
def test_other_bearers_are_left(script):
    text, fixed, found = review(script)
    assert fixed == text and not found.findings


def test_a_listed_person_keeps_a_name_that_is_also_a_former_one():
    text, fixed, found = review(FULL + "[He|p1] sings.", {"Maren Oyelaran": MAREN, "Martin Oyelaran": "he"})
    assert fixed == text and not found.findings


@pytest.mark.parametrize(
    ("script", "reported"),
    [
        ("[Martin|p1] says [he|p1] is in.", ["Martin", "he"]),  # nothing shows which Martin
        ("As [Martin Oyelaran|p1] and [Jo Park|p2] (2019) show, it works.", ["Martin Oyelaran"]),
        ("## Publications\n\n- [Martin Oyelaran|p1]. Soils. *Geoderma*, 2019.", ["Martin Oyelaran"]),
        ("Oyelaran, Martin. Soils.", ["Oyelaran, Martin"]),
        ("[Maren Oyelaran|p1], formerly [Martin Oyelaran|p1], is here.", ["Martin Oyelaran"]),
        ('She said, "[Martin Oyelaran|p1] is in."', ["Martin Oyelaran"]),
        ("Write to martin.oyelaran@example.org today.", ["martin.oyelaran"]),
        ("[Maren Oyelaran|p1] is at martin@example.org today.", ["martin"]),
        (
            "See [the page](/staff/martin-oyelaran/) and ![](img/Martin_Oyelaran.jpg).",
            ["martin-oyelaran", "Martin_Oyelaran"],
        ),
        ('Use `by = "Martin Oyelaran"`.\n\n```\ngetMartinOyelaran()\n```\n', ["Martin Oyelaran", "MartinOyelaran"]),
    ],
)
def test_what_is_reported_and_not_changed(script, reported):
    text, fixed, found = review(script, markup="markdown")
    assert fixed == text and [one.text for one in found.findings] == reported
    assert all("martin" not in f"{one.explanation} {one.person}".lower() for one in found.findings)
    assert "Martin" not in repr(found.people)


@pytest.mark.parametrize(
    ("markup", "script", "wanted"),
    [
        (
            "markdown",
            "---\ntitle: [Martin Oyelaran|p1]!\ndescription: '[His|p1] page'\npronouns: [he/him|=p1]\nslug: his\n---\n",
            "---\ntitle: Maren Oyelaran!\ndescription: 'Her page'\npronouns: she/her\nslug: his\n---\n",
        ),
        (
            "markdown",
            '![ [Martin Oyelaran|p1] ](a.jpg "[His|p1] desk") and [more](b "[His|p1] CV")',
            '![ Maren Oyelaran ](a.jpg "Her desk") and [more](b "Her CV")',
        ),
        (
            "html",
            '<meta name="description" content="[Martin Oyelaran|p1] and [his|p1] lab"><meta name="a" content="his">'
            '<img src=his.png alt=\'[His|p1] desk\'><a class="his" title="[His|p1] CV">CV</a>',
            '<meta name="description" content="Maren Oyelaran and her lab"><meta name="a" content="his">'
            '<img src=his.png alt=\'Her desk\'><a class="his" title="Her CV">CV</a>',
        ),
        (
            "markdown",
            "# [Martin Oyelaran|p1]\n\n[Top](#martin-oyelaran) [Work](#his-work) [Else](a.md#his-work)\n\n"
            "## [His|p1] work\n",
            "# Maren Oyelaran\n\n[Top](#maren-oyelaran) [Work](#her-work) [Else](a.md#his-work)\n\n## Her work\n",
        ),
    ],
)
def test_all_that_a_reader_sees_is_mended(markup, script, wanted):
    _, fixed, found = review(script, markup=markup)
    assert fixed == wanted and not found.remaining


def test_an_apostrophe_does_not_end_a_quoted_value():
    people = {"Maren O'Neil": {"former_names": ["Martin Ross"]}}
    assert review("---\ntitle: '[Martin Ross|p1]'\n---\n", people, "markdown")[1] == "---\ntitle: 'Maren O’Neil'\n---\n"


@pytest.mark.parametrize(
    ("people", "message"),
    [
        ({"Al": {"pronouns": "he", "nouns": "femenine"}}, "Did you mean 'feminine'"),
        ({"Oyelaran, Maren": {"former_names": ["Oyelaran, Secret"]}}, "given name first"),
        ({"user": {"former_names": ["Secret Name"]}}, "today's name"),
        ({"Al": {"former_names": [["Secret Name"]]}}, "list of strings"),
        ({"Rob, Robin Lindqvist": "she", "Robin Lindqvist": "they"}, "both have the name 'Robin Lindqvist'"),
    ],
)
def test_an_entry_that_cannot_be_right(people, message):
    with pytest.raises(ParityError, match=message) as error:
        as_people(people)
    assert "Secret" not in str(error.value)


@pytest.mark.parametrize(
    "script",
    [
        "[Martin Oyelaran|p1] is now [Maren Oyelaran|p1].",
        "[Maren Oyelaran|p1] is in. Please do not call her [Martin|p1].",
        "[Maren Oyelaran|p1] is in. The early papers appear under [Martin Oyelaran|p1].",
        "[Maren Oyelaran|p1], formerly [Mr Martin Oyelaran|p1], is in.",
        "## Publications\n\n### 2021\n\n- Ann Lee, [Martin Oyelaran|p1]. Otters. Ecology Letters.",
        "## Selected publications\n\n### Refereed (all)\n\n1. [Martin Oyelaran|p1], Ann Lee. Eels. Nature, 2019.",
        "Ask [Martin Oyelaran|p1]. <!-- parity: ignore former-name -->",
        "[Martin Oyelaran|p2] (1851-1920) built it. [He|p2] was an ancestor of [Maren Oyelaran|p1].",
        "[Maren Oyelaran|p1] is in. Her husband, [Mr Oyelaran|p2], is out.",
    ],
)
def test_a_text_that_needs_the_former_name_or_means_another_bearer_is_left(script):
    text, fixed, _ = review(script, markup="markdown")
    assert fixed == text


def test_a_link_in_code_does_not_follow_its_heading():
    script = "# [Martin Oyelaran|p1]\n\nWrite `[x](#martin-oyelaran)`."
    assert review(script, markup="markdown")[1] == "# Maren Oyelaran\n\nWrite `[x](#martin-oyelaran)`."


def test_a_short_former_name_outside_the_prose_is_a_doubt():
    _, _, result = review("---\nauthor: Martin\n---\n\n[Maren Oyelaran|p1] uses `/home/martin/`.", markup="markdown")
    assert [one.text for one in result.doubts] == ["Martin", "martin"] and not result.findings
