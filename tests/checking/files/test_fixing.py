"""--fix, --undo, --diff and the pre-commit hook."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import ROOT

from pronoun_parity.checking.files import run

ROBIN = ("--person", "Robin Lindqvist=they")
BEFORE, AFTER = "Robin Lindqvist is new. He runs his lab.", "Robin Lindqvist is new. They run their lab."
DOUBTFUL = ' Maybe he sings. Ana said, "Robin knows his job."'


def git(*arguments, **options):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, **options).stdout


def contents(folder="."):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


@pytest.fixture
def files(write, chat):
    """Writes a sentence in each format of text."""

    def files(folder, text):
        write(f"{folder}/a.txt", f"\ufeffNotes\r\n\r\n{text}\r\n")
        write(f"{folder}/b.md", f"{text}\n\n```\nhe = 1\n```\n")
        write(f"{folder}/c.html", f"<p title='he'>{text.replace('lab', '<b>lab</b>')}</p>")
        write(f"{folder}/d.srt", f"1\n00:00:01,000 --> 00:00:02,000\n{text}\n")
        write(f"{folder}/e.csv", f'id,text\n1,"{text}"\n2,He is someone else.\n')
        write(f"{folder}/f.jsonl", [chat(f"Is “this” right? {BEFORE}", text), {"prompt": "Hi", "response": text}])
        shared = [{"conversations": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": text}]}]
        write(f"{folder}/g.json", json.dumps(shared, indent=1))
        return contents(folder)

    return files


def test_a_fix_changes_only_the_words_once_and_can_be_undone(parity, files):
    before, wanted = files("docs", BEFORE), files("wanted", AFTER)
    result = parity("check", "docs", *ROBIN, "--fix")
    assert "Fixed 16 findings in 7 files. No findings left." in result.err and "parity check --undo" in result.err
    assert contents("docs") == wanted and not contents()
    assert "--undo" not in parity("check", "docs", *ROBIN, "--fix").err
    assert contents("docs") == wanted
    assert "in 7 file(s)" in parity("check", "--undo").err
    assert contents("docs") == before
    parity("check", "--undo", status=2)


def test_a_patch_does_what_the_fix_does(parity, files):
    before, wanted = files("docs", BEFORE), files("wanted", AFTER)
    git("init")
    patch = parity("check", "docs", *ROBIN, "--diff", status=1).raw
    assert contents("docs") == before
    git("apply", input=patch)
    assert contents("docs") == wanted
    assert not parity("check", "docs", *ROBIN, "--diff").raw


def test_what_is_doubtful_or_quoted_stays_and_is_reported_at_its_new_place(report, write, chat):
    path = write("logs.json", json.dumps([chat("Hi", BEFORE), chat("Hi", BEFORE + DOUBTFUL)]))
    fixing = report(path, *ROBIN, "--fix")
    assert json.loads(path.read_text()) == [chat("Hi", AFTER), chat("Hi", AFTER + DOUBTFUL)]
    assert [one["text"] for one in fixing["findings"]] == ["he", "his"]
    assert fixing["findings"] == report(path, *ROBIN)["findings"]
    assert {"metric": "fixed", "value": 4} in fixing["results"]


def test_each_undo_takes_back_one_run_and_keeps_later_writing(parity, write):
    first, second = write("a.md", BEFORE + "\n"), write("b.md", BEFORE + "\n")
    parity("check", first, *ROBIN, "--fix")
    parity("check", second, *ROBIN, "--fix")
    write("a.md", AFTER + "\nA new line.\n")
    parity("check", "--undo")
    assert (first.read_text(), second.read_text()) == (AFTER + "\nA new line.\n", BEFORE + "\n")
    parity("check", "--undo")
    assert first.read_text() == BEFORE + "\nA new line.\n"
    assert "--undo --edits e.jsonl" in parity("check", second, *ROBIN, "--fix", "--edits", "e.jsonl").err
    parity("check", "--undo", "--edits", "e.jsonl")
    assert second.read_text() == BEFORE + "\n"


def test_a_file_that_is_saved_during_the_check_is_left_alone(parity, write, monkeypatch):
    path, with_edits = write("a.md", BEFORE), run.with_edits
    monkeypatch.setattr(run, "with_edits", lambda *given: write("a.md", f"New. {BEFORE}") and with_edits(*given))
    assert "changed while it was being read" in parity("check", path, *ROBIN, "--fix", status=2).err
    assert contents() == {"a.md": f"New. {BEFORE}".encode()}


def test_a_run_that_stops_at_a_bad_file_can_be_undone(parity, write):
    path = write("a.md", BEFORE)
    write("b.jsonl", "{broken\n")
    assert "parity check --undo" in parity("check", ".", *ROBIN, "--fix", status=2).err
    assert path.read_text() == AFTER
    parity("check", "--undo")
    assert path.read_text() == BEFORE


def test_piped_text_is_fixed_to_standard_output(parity):
    result = parity("check", *ROBIN, "--fix", stdin=(BEFORE + DOUBTFUL).encode(), status=1)
    assert result.out == AFTER + DOUBTFUL
    assert "suggestion: he → they, sings → sing" in result.err and "in a quotation" in result.err


def test_word_files_keep_their_runs(parity, report):
    import docx

    def runs():
        return [(one.text, one.bold) for one in docx.Document("a.docx").paragraphs[1].runs]

    document = docx.Document()
    document.add_heading("Robin Lindqvist")
    paragraph = document.add_paragraph("Now ")
    paragraph.add_run("he runs").bold = True
    paragraph.add_run(" the lab. Maybe he sings.")
    document.save("a.docx")
    before = runs()
    assert [(one["line"], one["column"]) for one in report("a.docx", *ROBIN)["findings"]] == [(2, 5), (2, 28)]
    assert [(one["line"], one["column"]) for one in report("a.docx", *ROBIN, "--fix")["findings"]] == [(2, 29)]
    assert runs() == [before[0], ("they run", True), before[2]]
    parity("check", "--undo")
    assert runs() == before


def test_parquet_keeps_its_other_values(parity, report, chat):
    import pyarrow as pa
    import pyarrow.parquet as pq

    def rows(text):
        return [{"id": 1, **chat("Hi", "Hello")}, {"id": 2, **chat(BEFORE, text)}]

    pq.write_table(pa.Table.from_pylist(rows(BEFORE)), "a.parquet")
    assert {(one["record"], one["turn"]) for one in report("a.parquet", *ROBIN)["findings"]} == {(2, 1)}
    parity("check", "a.parquet", *ROBIN, "--fix")
    assert pq.read_table("a.parquet").to_pylist() == rows(AFTER)
    parity("check", "--undo")
    assert pq.read_table("a.parquet").to_pylist() == rows(BEFORE)


@pytest.mark.slow
def test_the_hook_stops_a_commit_and_fixes_it(write, tmp_path):
    """pre-commit reads our manifest. It runs the installed command, since installing another takes minutes."""
    git("init", "hooks")
    manifest = shutil.copy(ROOT / ".pre-commit-hooks.yaml", "hooks")
    git("add", ".", cwd="hooks")
    git("commit", "-m", "Add the hook", cwd="hooks")
    assert yaml.safe_load(Path(manifest).read_text())[0]["language"] == "python"
    hook = {"id": "parity-check", "language": "system", "args": ["--fix", "--select", "form"]}
    revision = git("rev-parse", "HEAD", cwd="hooks").decode().strip()
    config = {"repos": [{"repo": str(tmp_path / "hooks"), "rev": revision, "hooks": [hook]}]}
    git("init", "site")
    write("site/.pre-commit-config.yaml", yaml.safe_dump(config))
    write("site/parity.toml", '[people]\nRobin = "they"\n')
    page = write("site/docs/staff.md", "Robin is new. They is a nurse.\n")
    write("site/code.py", "he = 1\n")
    write("site/CMakeLists.txt", "project(he)\n")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "cache"), "PATH": path}

    def pre_commit():
        git("add", ".", cwd="site")
        command = [sys.executable, "-m", "pre_commit", "run"]
        return subprocess.run(command, cwd="site", env=environment, capture_output=True, text=True)

    first = pre_commit()
    assert first.returncode == 1 and "Checked 1 file, with the people of parity.toml" in first.stdout, first.stdout
    assert page.read_text() == "Robin is new. They are a nurse.\n"
    assert pre_commit().returncode == 0


@pytest.mark.slow
def test_the_example_with_the_real_resolver(parity, report, real_resolver):
    path = Path(shutil.copy(ROOT / "examples/chats.jsonl", "."))
    assert [(one["record"], one["text"]) for one in report(path)["findings"]] == [(1, "She"), (4, "sir")]
    parity("check", path, "--fix", status=1)
    assert path.read_text() == (ROOT / "examples/chats.jsonl").read_text().replace("She has led", "They have led")
