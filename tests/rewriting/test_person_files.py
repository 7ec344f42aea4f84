"""`rewrite --person` on files. A scripted resolver says whose each pronoun is."""

import json
import os
import sys
from pathlib import Path

import docx
import pyarrow
import pyarrow.parquet
import pytest
from stand_ins import LastNamed, use_in_commands

from pronoun_parity.cli.app import main

ROBIN = ["--person", "Robin Lindqvist, Robin", "--to", "they"]
OLD = ["Ms. Robin Lindqvist (she/her) met Ana.", "She sings. Ana says she agrees."]
NEW = ["Ms. Robin Lindqvist (they/them) met Ana.", "They sing. Ana says she agrees."]
CHANCES = {"She": 0.99, "her": 0.85, "He": 0.3}  # that the word is Robin's


@pytest.fixture(autouse=True)
def encoders(monkeypatch):
    return use_in_commands(monkeypatch, LastNamed("Robin Lindqvist", lambda word: CHANCES.get(word, 0.01)))


def chat(texts):
    return {
        "messages": [{"role": role, "content": text} for role, text in zip(("user", "assistant"), texts, strict=True)]
    }


def as_files(first, second):
    return {
        "a.txt": f"{first}\r\n\r\n{second}\r\n",
        "a.md": f"# {first}\n\n> {second}\n",
        "a.html": f"<p>{first}</p><p>{second}</p>",
        "a.srt": f"1\n00:00:01,000 --> 00:00:02,000\n{first}\n\n2\n00:00:03,000 --> 00:00:04,000\n{second}\n",
        "a.jsonl": json.dumps({"text": "She is somebody else."}) + "\n" + json.dumps(chat([first, second])),
        "a.json": json.dumps([{"output": second, "instruction": first}], indent=1),
        "a.csv": f"prompt,completion\n{first},{second}\n",
    }


@pytest.mark.slow
def test_every_format_and_back(parity, encoders):
    def contents():
        texts = {name: Path("in", name).read_bytes().decode() for name in as_files("", "")}
        paragraphs = [paragraph.text for paragraph in docx.Document("in/a.docx").paragraphs]
        return texts, paragraphs, pyarrow.parquet.read_table("in/a.parquet").to_pylist()

    Path("in").mkdir()
    Path("encoder").mkdir()
    for name, content in as_files(*OLD).items():
        Path("in", name).write_bytes(content.encode())
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([chat(OLD)]), "in/a.parquet")
    document = docx.Document()
    for text in OLD:
        document.add_paragraph(text)
    document.save("in/a.docx")

    flags = ["--change-quotes", "--in-place", "--edits", "e", "--encoder", "encoder"]  # one file has a block quotation
    summary = parity("rewrite", "in", *ROBIN, *flags).err
    assert contents() == (as_files(*NEW), NEW, [chat(NEW)]) and set(encoders) == {"encoder"}
    assert summary.count(": Ms.") == 9 and "in/a.md:1:3: Ms." in summary and "in/a.srt:3:1: Ms." in summary
    parity("rewrite", "--undo", "e")
    assert contents() == (as_files(*OLD), OLD, [chat(OLD)])


def test_the_name_must_occur_somewhere_in_the_run(parity, encoders):
    Path("in").mkdir()
    Path("in/a.txt").write_text("She left.")
    Path("in/b.txt").write_text("Robin Lindquist left. She sings.")
    command = ["rewrite", "in", "--to", "they", "-o", "out", "--edits", "e", "--person"]
    assert "Did you mean 'Robin Lindquist'" in parity(*command, "Robin Lindqvist", status=2).err
    assert os.listdir() == ["in"] and not encoders  # noqa: PTH208
    parity(*command, "Robin Lindquist")
    assert Path("out/a.txt").read_text() == "She left." and "They sing" in Path("out/b.txt").read_text()


def test_standard_input(parity):
    assert parity("rewrite", *ROBIN, stdin="\n".join(OLD).encode()).out == "\n".join(NEW)
    result = parity("rewrite", *ROBIN, stdin=b"She left.", status=2)
    assert not result.out and "never occurs" in result.err


def test_titles_of_finished_files_are_listed_again(parity):
    Path("a.txt").write_text("\n".join(OLD))
    parity("rewrite", "a.txt", *ROBIN, "-o", "out/")
    summary = parity("rewrite", "a.txt", *ROBIN, "-o", "out/").err
    assert "already finished" in summary and "a.txt:1:1: Ms." in summary


@pytest.mark.parametrize(
    ("old", "flags", "new", "said"),
    [
        (OLD, ["--role", "assistant"], OLD, "Left 1"),
        (OLD, ["--declarations", "skip"], OLD, "Left 1"),
        (OLD, ["--declarations", "keep"], [OLD[0], NEW[1]], "Warning"),
        (["Robin left. She sings.", OLD[1]], ["--role", "assistant"], ["Robin left. She sings.", NEW[1]], "disagree"),
    ],
)
def test_turns_and_declarations_that_stay(parity, old, flags, new, said):
    result = parity("rewrite", *ROBIN, *flags, stdin=json.dumps(chat(old)).encode())
    assert json.loads(result.out) == chat(new) and said in result.err


DOUBTFUL = "Robin left. She sings. Ask her. He hums. Thank her."


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a pseudo-terminal.")
@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ("n\nwhat\nY\n\n", "Robin left. They sing. Ask her. They hum. Thank her."),
        ("a\n", "Robin left. They sing. Ask them. He hums. Thank them."),
        ("y\nq\n", "Robin left. They sing. Ask them. He hums. Thank her."),
        ("y\n\x04", DOUBTFUL),
    ],
)
def test_interactive(monkeypatch, capsys, typed, wanted):
    Path("a.txt").write_text(DOUBTFUL)
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed.encode())
    monkeypatch.setattr(sys, "argv", ["parity", "rewrite", "a.txt", *ROBIN, "--interactive", "--in-place"])
    with os.fdopen(terminal) as stdin, os.fdopen(keyboard), pytest.raises(SystemExit) as stop:
        monkeypatch.setattr(sys, "stdin", stdin)
        main()
    assert Path("a.txt").read_text() == wanted and stop.value.code == (2 if wanted == DOUBTFUL else 0)
    asked = capsys.readouterr().err
    assert "a.txt:1:28: 8" in asked and "[-She-]" not in asked
    assert ("[-He-]{+They+} [-hums-]{+hum+}" in asked) == (typed != "a\n")


def test_a_rejected_reply_keeps_its_mistake(parity):
    pair = {"prompt": "Who is Robin?", "chosen": "They sing. She hums.", "rejected": "She sings. She hums."}
    result = parity("rewrite", *ROBIN, stdin=json.dumps(pair).encode())
    assert json.loads(result.out) == pair | {"chosen": "They sing. They hum."}


def test_a_page_s_links_follow_its_headings(parity):
    Path("a.md").write_text("Robin: [see](#she-sings).\n\n## She sings\n")
    result = parity("rewrite", "a.md", *ROBIN)
    assert result.out == "Robin: [see](#they-sing).\n\n## They sing\n" and "a.md#they-sing" in result.err


def test_flags_that_cannot_work(parity):
    Path("a.txt").write_text(DOUBTFUL)
    assert "terminal" in parity("rewrite", "a.txt", *ROBIN, "--interactive", status=2).err
    assert "as a file" in parity("rewrite", *ROBIN, "--interactive", status=2).err
    assert "--person" in parity("rewrite", "a.txt", "--to", "xe", "--encoder", ".", status=2).err
    assert "Did you mean 'skip'" in parity("rewrite", "a.txt", *ROBIN, "--declarations", "skp", status=2).err
