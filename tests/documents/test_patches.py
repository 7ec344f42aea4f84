"""Git itself applies the patch, and the result is that of a rewrite in place."""

import gzip
import random
import shutil
import subprocess
from pathlib import Path

import docx
import pyarrow
import pyarrow.parquet

RNG = random.Random(0)
FILES = {
    "crlf.txt": b"One.\r\nHe left.\r\nThree.\r\n",
    "cr.txt": b"One.\rHe left.\rThree.\r",
    "no end.txt": b"One.\nHe left.",
    "context has no end.md": b"He left.\n\n-- \n\\ Two.",
    "bom.txt": "He left.\n".encode("utf-8-sig"),
    "wide.txt": "Ċ\nHe left.\n".encode("utf-16"),
    "windows.csv": "text\ncafé: he left\n".encode("cp1252"),
    'deep/é "odd"\t\\ name.txt': b"He left.\n",
    "packed.txt.gz": gzip.compress(b"He left.\n"),
    "one line.json": b'[{"text": "He left."}, {"text": "No."}]',
    "same.txt": b"Nobody.\n",
    "long.txt": b"".join(b"He left.\n" if RNG.random() < 0.15 else b"Line %d.\n" % n for n in range(400)),
}


def contents(folder):
    files = {str(path.relative_to(folder)): path for path in Path(folder).rglob("*.*") if path.is_file()}
    word = files.pop("a.docx")  # its archive holds the time
    return {name: path.read_bytes() for name, path in files.items()}, docx.Document(word).paragraphs[0].text


def git(*arguments, folder="."):
    return subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True).stdout


def test_git_applies_and_reverses_it(parity, monkeypatch, tmp_path):
    Path("in/deep").mkdir(parents=True)
    for name, content in FILES.items():
        Path("in", name).write_bytes(content)
    pyarrow.parquet.write_table(pyarrow.table({"text": ["He left."]}), "in/a.parquet")
    document = docx.Document()
    document.add_paragraph("He left.")
    document.save("in/a.docx")
    before = contents("in")
    shutil.copytree("in", "wanted")
    parity("rewrite", "wanted", "--to", "xe", "--in-place")

    patch = tmp_path / "patch"
    patch.write_bytes(parity("rewrite", "in", "--to", "xe", "--patch").raw)
    assert contents("in") == before and b"same.txt" not in patch.read_bytes()
    git("apply", patch)
    assert contents("in") == contents("wanted") != before
    git("apply", "--reverse", patch)
    assert contents("in") == before

    git("init")
    monkeypatch.chdir("in/deep")
    patch.write_bytes(parity("rewrite", ".", "--to", "xe", "--patch").raw)
    git("apply", patch)
    assert [path.read_bytes() for path in Path().iterdir()] == [b"Xe left.\n"]


def test_what_cannot_be_a_patch(parity):
    Path("a.txt").write_text("He left.")
    assert "standard input" in parity("rewrite", "--to", "xe", "--patch", stdin=b"he", status=2).err
    assert "--patch" in parity("rewrite", "a.txt", "--to", "xe", "--patch", "--in-place", status=2).err
    assert Path("a.txt").read_text() == "He left."
