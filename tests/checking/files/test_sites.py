"""A folder of pages about a person whose name has changed: what is fixed, what is kept private, and what is left."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from stand_ins import LastNamed, use_in_commands

from pronoun_parity.cli.app import main

PEOPLE = ["--people", "public.toml", "--people", "private.toml"]
STALE, MENDED = "Martin Oyelaran is new. He runs the lab.\n", "Maren Oyelaran is new. She runs the lab.\n"


@pytest.fixture(autouse=True)
def people(scripted, monkeypatch, write):
    use_in_commands(monkeypatch, LastNamed("Maren Martin Oyelaran", lambda word: 0.4 if word == "him" else 1.0))
    write("public.toml", '[people]\n"Maren Oyelaran" = "she"\n')
    write("private.toml", '[people]\n"Maren Oyelaran" = { former_names = ["Martin Oyelaran"] }\n')


def test_two_people_files_make_one_entry_and_a_fix_can_be_undone(parity, write):
    pages = [write(f"site/a.{suffix}", STALE) for suffix in ("md", "qmd", "Rmd")]
    parity("check", "site", *PEOPLE, "--fix")
    assert {page.read_text() for page in pages} == {MENDED}
    parity("check", "--undo")
    assert {page.read_text() for page in pages} == {STALE}
    write("other.toml", '[people]\n"Maren Oyelaran" = "they"\n')
    assert "both have the name" in parity("check", "site", *PEOPLE, "--people", "other.toml", status=2).err


@pytest.mark.parametrize("output_format", ["full", "concise", "github", "sarif"])
def test_no_output_repeats_a_former_name(parity, write, output_format):
    write("a.md", STALE + "Write to martin.oyelaran@example.org.\n")
    result = parity("check", "a.md", *PEOPLE, "--output-format", output_format, "--html", "page.html", status=1)
    assert "former-name" in result.out
    assert "martin" not in (result.out + result.err + Path("page.html").read_text()).lower()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.rst", "Title\n=====\n\n{}Run ``he`` so::\n\n    he = 1\n\n.. code-block:: c\n\n   he(his);\n"),
        ("a.adoc", "= Title\n:he: his\n\n{}\n----\nhe = his\n----\n// he is\n"),
        (
            "a.tex",
            "\\section{{Title}}\\label{{his}}\n{}$he$ \\cite{{he}} % he is\n"
            "\\begin{{verbatim}}\nhe is\n\\end{{verbatim}}\n",
        ),
    ],
)
def test_other_markups_get_findings_and_no_automatic_fix(report, write, name, text):
    page = write(f"site/{name}", text.format(STALE))
    found = report("site", *PEOPLE, "--fix")["findings"]
    assert [one["text"] for one in found] == ["Martin Oyelaran", "He"] and page.read_text() == text.format(STALE)


def test_the_summary_says_what_was_not_covered(parity, write):
    write("site/a.md", "# Martin Oyelaran\n\n## His work\n\nAsk him.\n")
    write("site/b.md", "See\n[this](a.html#his-work) and [that](c.md#his-work).\n")
    write("site/staff.yaml", "- name: Martin Oyelaran\n"), write("site/style.css", "a {}\n")
    write("site/martin-oyelaran.jpg", ""), write("site/cv.pdf", ""), write("site/prices.csv", "item,price\ntea,2\n")
    write("site/numbers.json", "[1, 2]"), write("site/events.jsonl", [{"at": 1}])
    with zipfile.ZipFile("site/talk.pptx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("slide.xml", "<a:p><a:t>Maren </a:t><a:t>Oyelaran</a:t></a:p>")
    said = parity("check", "site", *PEOPLE, "--fix").err
    assert "Passed over 3 path(s), data with no field of text" in said
    assert [line.partition(": ")[2].rpartition(": ")[2] for line in said.splitlines() if line.startswith("Note:")] == [
        "site/a.md#maren-oyelaran, site/a.md#her-work",
        "site/b.md:2 (to #her-work)",
        "site/martin-oyelaran.jpg",
        "site/staff.yaml, site/talk.pptx",
        "site/cv.pdf",
        'site/a.md:5:5 "him"',
    ]


def test_a_file_that_cannot_be_replaced_does_not_stop_the_others(parity, write):
    linked, other = write("site/a.md", STALE), write("site/b.md", STALE)
    os.link(linked, "elsewhere")
    assert "hard link" in parity("check", "site", *PEOPLE, "--fix", status=2).err
    assert (linked.read_text(), other.read_text()) == (STALE, MENDED)


def test_advice_on_a_misspelling_names_no_former_name(parity, write):
    result = parity("check", write("a.md", STALE), *PEOPLE, "--person", "Martn Oyelaran=she", status=1)
    assert "Martin" not in result.err


def test_a_misspelt_person_is_an_error_and_an_absent_one_is_not(parity, write):
    write("a.md", "Ask Maren Oyelaran. He knows.\n")
    assert "Did you mean 'Maren Oyelaran'" in parity("check", "a.md", "--person", "Maren Oyleran=she", status=2).err
    assert "occurs nowhere" in parity("check", "a.md", "--person", "Kai Berg=she").err


def test_annotations_have_paths_from_the_top_of_the_repository(parity, write, monkeypatch):
    subprocess.run(["git", "init", "-q"], check=True)
    write("docs/a.md", MENDED)
    monkeypatch.chdir("docs")
    command = ["check", "a.md", "--person", "Maren=they", "--output-format"]
    assert "file=docs/a.md," in parity(*command, "github", status=1).out
    result = json.loads(parity(*command, "sarif", status=1).out)["runs"][0]["results"][0]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "docs/a.md"


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a pseudo-terminal.")
@pytest.mark.parametrize(
    ("typed", "name", "subject", "doubtful"),
    [("\n\n\n", "Maren", "She", "him"), ("n\ny\ny\n", "Martin", "She", "her"), ("y\nq\n", "Maren", "He", "him")],
)
def test_interactive(monkeypatch, capsys, write, typed, name, subject, doubtful):
    text = '<p class="a"><b>{}</b> Oyelaran is new. <i>{}</i> sings. Ask {}.</p>\n'
    page = write("a.html", text.format("Martin", "He", "him"))
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed.encode())
    monkeypatch.setattr(sys, "argv", ["parity", "check", "a.html", *PEOPLE, "--interactive", "--min-confidence", "0.3"])
    with os.fdopen(terminal) as stdin, os.fdopen(keyboard), pytest.raises(SystemExit):
        monkeypatch.setattr(sys, "stdin", stdin)
        main()
    out, asked = capsys.readouterr()
    assert page.read_text() == text.format(name, subject, doubtful)
    assert "Maren Oyelaran uses she/her" in asked and "is new. [-He-]{+She+} sings." in asked and "<" not in asked
    assert (f"a.html:1:{page.read_text().rfind('him') + 1}: misgendered" in out) == (doubtful == "him")
