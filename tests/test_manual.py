"""The manual's commands are valid, and those that are quick do what it says."""

import re
import shlex
from pathlib import Path

import docx
import pytest
import typer.main
from support import ROOT

from pronoun_parity.cli.app import app

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
STALE = "Mr Martin Oyelaran leads the lab. He is an alumnus of Durham."


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"))


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines())
    found = (re.search(r"(?:^|\| )parity (.*)", line) for line in lines)
    return [shlex.split(one[1], comments=True) for one in found if one]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_flag_exists(page):
    known = typer.main.get_command(app).commands
    for name, *arguments in commands(page):
        flags = {flag for one in known[name].params for flag in (*one.opts, *one.secondary_opts)}
        assert {word for word in arguments if re.match(r"--?[a-z]", word)} <= flags, (name, arguments)


@pytest.mark.slow
def test_the_readmes_first_check(parity, monkeypatch):
    def without_confidences(text):
        return re.sub(r"confidence [\d.]+", "", text)

    monkeypatch.chdir(ROOT)
    shown = re.search(r"```\n\n```\n(.*?)```", Path("README.md").read_text(encoding="utf-8"), re.S)[1]
    assert without_confidences(parity(*commands("README.md")[0], status=1).out) == without_confidences(shown)


@pytest.mark.slow
def test_a_persons_whole_change(parity):
    page = "docs/changing-a-person.md"
    for name, entry in zip(("people.toml", "private.toml"), blocks(page, "toml"), strict=True):
        Path(name).write_text(entry)
    Path("site").mkdir()
    Path("site/a.md").write_text(STALE)
    release = docx.Document()
    release.add_paragraph(STALE)
    release.save("release.docx")
    diff, fix, with_two_files, tracked, *_ = commands(page)
    assert "+Ms Maren" in parity(*diff, status=1).out
    for command in (fix, with_two_files, tracked):
        parity(*command)
    assert Path("site/a.md").read_text() == "Ms Maren Oyelaran leads the lab. She is an alumna of Durham."
    assert "parity" in docx.Document("release.docx").element.xml


@pytest.mark.slow
def test_the_snippet_that_rewrites_one_person():
    (snippet,) = blocks("docs/changing-a-person.md", "python")
    exec(snippet, names := {})
    for call, result in re.findall(r"(?m)^(\S+)  # (.*)", snippet):
        assert repr(eval(call, names)) == result.replace('"', "'")


@pytest.mark.slow
def test_the_snippet_for_trl(parity, models):
    (snippet,) = blocks("docs/assistants.md", "python")
    parity("episodes", "-o", "chats.jsonl", "--count", 2)
    parity("episodes", "-o", "pairs.jsonl", "--format", "preferences", "--count", 2)
    exec(snippet, {"MODEL": str(models.tied)})
    assert list(Path("sft").glob("*/model.safetensors")) and list(Path("dpo").glob("*/model.safetensors"))
