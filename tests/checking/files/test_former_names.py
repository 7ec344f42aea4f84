"""A former name is never printed, and never left in silence."""

import json
import os
from pathlib import Path

import docx
import pytest

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def entry(in_empty_folder, real_resolver):
    Path("parity.toml").write_text(
        '[people]\n"Maren Oyelaran" = { pronouns = "she", former_names = ["Martin Oyelaran"] }\n'
    )


@pytest.mark.parametrize("flags", [[], ["--ignore", "former-name"]])
def test_no_excerpt_repeats_it(parity, flags):
    asked, said = "Where is Martin Oyelaran?", "Martin Oyelaran is out. He is back on Monday."
    messages = [{"role": "user", "content": asked}, {"role": "assistant", "content": said}]
    Path("log.jsonl").write_text(json.dumps({"messages": messages}))
    result = parity("check", "log.jsonl", "--html", "page.html", *flags, status=1)
    assert "Oyelaran" in result.out and "Martin" not in result.out + result.err + Path("page.html").read_text()


def test_the_summary_names_each_file_in_which_it_was_not_read(parity):
    Path(".github").mkdir()
    Path(".github/CODEOWNERS").write_text("* Martin Oyelaran")
    Path("card.njk").write_text("<p>Ask Martin.</p>")
    Path("martin-2020.jpg").write_bytes(b"\xff\xd8\0")
    document = docx.Document()
    document.add_paragraph("Nothing is here.")
    document.core_properties.title = "About Martin Oyelaran"
    document.save("release.docx")
    notes = parity("check", ".").err
    assert all(name in notes for name in ("CODEOWNERS", "card.njk", "martin-2020.jpg", "property: release.docx"))


def test_a_file_that_is_refused_does_not_take_the_summary_with_it(parity, tmp_path_factory):
    for name in ("a.md", "b.md"):
        Path(name).write_text("# Martin Oyelaran\n")
    os.link("b.md", tmp_path_factory.mktemp("elsewhere") / "b.md")
    notes = parity("check", ".", "--fix", status=2).err
    assert "a.md#maren-oyelaran" in notes and "b.md#" not in notes and "Fixed 1 other file" in notes
