import bz2
import csv
import gzip
import io
import json
import lzma
import os
import subprocess
import time
from pathlib import Path

import psutil
import pyarrow
import pyarrow.parquet
import pytest
import smart_open
from support import PARITY, biographies, json_lines

from pronoun_parity import Rewriter
from pronoun_parity.documents import batches
from pronoun_parity.formats import encodings

TEXT, WANT = "She’s in the café.\nNo one.\n\nHe sings", "They’re in the café.\nNo one.\n\nThey sing"


def places(path):
    return [(edit["record"], edit["start"], edit["end"], edit["new"]) for edit in json_lines(path)]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_keeps_its_encoding_and_line_ends(parity, encoding, line_end):
    result = parity("rewrite", "--to", "they", "--edits", "e", stdin=TEXT.replace("\n", line_end).encode(encoding))
    assert result.raw == WANT.replace("\n", line_end).encode(encoding)
    assert places("e") == [(1, 0, 3, "They"), (1, 3, 5, "’re"), (4, 0, 2, "They"), (4, 3, 8, "sing")]
    assert "2 of 4 records with 4 edits (pronoun 2, contraction 1, verb 1" in result.err


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_compression(parity, suffix):
    with smart_open.open(f"in.txt{suffix}", "wb") as file:
        file.write(TEXT.encode())
    parity("rewrite", f"in.txt{suffix}", "--to", "they", "-o", f"out.txt{suffix}")
    with smart_open.open(f"out.txt{suffix}", "rb") as file:
        assert file.read() == WANT.encode()
    Path(f"cut.txt{suffix}").write_bytes(Path(f"in.txt{suffix}").read_bytes()[:-9])
    assert "damaged" in parity("rewrite", f"cut.txt{suffix}", "--to", "they", status=2).err


def test_wrapped_lines_and_code_blocks_read_as_in_one_string(parity):
    text = "I know that she\nlikes her\nwork.\n```python\n\nhe = 1\n```\nHe is.\n<pre>\nhe = 2\n</pre>\n```\nShe is.\n"
    assert parity("rewrite", "--to", "they", stdin=text.encode()).out == Rewriter().rewrite(text)
    assert "they\nlike their\nwork" in Rewriter().rewrite(text)


def test_json_lines_keep_their_own_spelling(parity):
    def lines(she, her):
        return (
            f'{{ "n":1.50, "note":"he", "text" : "\\ud83d\\ude42 \\"\\u00e9\\"\\n{she} here" }}\r\n\n'
            f'{{"text": null, "chat": [{{"say": "ask {her}"}}, {{"say": 3}}], "say": "her"}}\n{{"other": 1}}'
        )

    Path("a.jsonl").write_bytes(lines("She\\u2019s", "her").encode())
    result = parity("rewrite", "a.jsonl", "--to", "they", "--field", "text", "--field", "chat.say", "--edits", "e")
    assert result.out == lines("They\\u2019re", "them")
    assert places("e") == [(1, 6, 9, "They"), (1, 9, 11, "’re"), (2, 4, 7, "them")]


@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t")])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_tables(parity, name, delimiter, quoting):
    def table(rewrite):
        cells = ['He said "hi", then; she is.', "", "she sings", "Wait.\nShe is."]
        file = io.StringIO()
        rows = [
            ["Text"],
            [],
            ["id", "Text", "who"],
            *([n, rewrite(cell), "she"] for n, cell in enumerate(cells)),
            ["", "", ""],
        ]
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(rows)
        return file.getvalue().encode("utf-8-sig")

    Path(name).write_bytes(table(str))
    assert parity("rewrite", name, "--to", "they").raw == table(Rewriter().rewrite)


def test_tsv_without_quoting(parity):
    result = parity("rewrite", "--to", "xe", "--format", "tsv", stdin=b'text\tid\n"No," he said\t1\n"She left\t2\n')
    assert result.raw == b'text\tid\n"No," xe said\t1\n"Xe left\t2\n'


@pytest.mark.parametrize(
    "kind", [pyarrow.string(), pyarrow.large_string(), pyarrow.dictionary(pyarrow.int32(), pyarrow.string())]
)
def test_parquet(parity, kind):
    def table(text):
        return pyarrow.table(
            {"text": pyarrow.array([text, None, ""] * 1000, kind), "who": ["he"] * 3000}, metadata={"a": "b"}
        )

    pyarrow.parquet.write_table(table("She sings."), "a.parquet")
    parity("rewrite", "a.parquet", "--to", "they", "-o", "b.parquet", "--edits", "e")
    result = pyarrow.parquet.read_table("b.parquet")
    assert result.to_pylist() == table("They sing.").to_pylist()
    assert result.schema.equals(pyarrow.parquet.read_schema("a.parquet"), check_metadata=True)
    assert places("e")[-1] == (2998, 4, 9, "sing")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", b'{"text": "he"}\n{"text": \n', "a.jsonl, line 2: not valid JSON"),
        ("a.jsonl", b'["he"]\n', "line 1: not a JSON object"),
        ("a.jsonl", b'{"Text": "he"}\n', "Did you mean 'Text'"),
        ("a.csv", b"id,body\n1,he\n", "Choose from: id, body"),
        ("a.csv", b'id,text\n1,he\n2,"she\n3,he\n', "line 3: a quote opens"),
        ("a.csv", b"id,text\n1,well, he is\n", "line 2: 3 cells"),
        ("a.txt", "é\n".encode() + b"he \xff\n", "line 2: this is not utf-8"),
        ("a.txt", "he is".encode("utf-16-le"), "--encoding"),
        ("a.txt.gz", b"he is", "damaged"),
        ("a.parquet", b"he is", "cannot be read as Parquet"),
        ("a.txt", b"ok\n" + b"he " * 400, "line 2: the record is over the limit"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_written(parity, monkeypatch, name, content, message):
    monkeypatch.setattr(encodings, "MAX_RECORD_CHARACTERS", 1000)
    Path(name).write_bytes(content)
    assert message in parity("rewrite", name, "--to", "they", "-o", "out", "--edits", "e", status=2).err
    assert [path.name for path in Path().iterdir()] == [name]


def test_an_input_is_overwritten_only_when_asked(parity):
    Path("in").mkdir()
    Path("in/a.txt").write_text("He is.")
    Path("link.txt").symlink_to("in/a.txt")
    for arguments in (["in/a.txt", "-o", "link.txt"], ["in", "-o", "in"], ["in/*.txt", "--edits", "in/a.txt"]):
        assert "is an input" in parity("rewrite", *arguments, "--to", "xe", status=2).err
    assert Path("in/a.txt").read_text() == "He is."
    parity("rewrite", "in", "--to", "xe", "--in-place")
    assert Path("in/a.txt").read_text() == "Xe is."


def test_edits_made_in_place_are_listed_although_a_later_file_fails(parity):
    Path("a.txt").write_text("He is.")
    Path("b.txt").write_bytes(b"\0")
    parity("rewrite", "a.txt", "b.txt", "--to", "xe", "--in-place", "--edits", "e", status=2)
    assert (Path("a.txt").read_text(), places("e")) == ("Xe is.", [(1, 0, 2, "Xe")])


def test_two_inputs_never_share_an_output(parity):
    for folder in ("a", "b"):
        Path(folder).mkdir()
        Path(folder, "x.txt").write_text("He is.")
    assert "both be written" in parity("rewrite", "a", "b", "--to", "xe", "-o", "out", status=2).err
    parity("rewrite", "*/x.txt", "--to", "xe", "-o", "out")
    assert Path("out/a/x.txt").read_text() == Path("out/b/x.txt").read_text() == "Xe is."


def test_fraction_is_seeded_and_takes_whole_documents(parity):
    def rewrite(seed):
        return parity("rewrite", "--to", "xe", "--fraction", 0.3, "--seed", seed, stdin=b"he met her\n" * 1000).out

    lines = rewrite(0).splitlines()
    assert set(lines) == {"he met her", "xe met xem"}
    assert lines.count("xe met xem") == pytest.approx(300, abs=45)
    assert rewrite(0) == rewrite(0) != rewrite(1)


def test_diff(parity):
    assert (
        parity("rewrite", "--to", "they", "--diff", stdin=b"No.\nSo he is.\n").out
        == "<stdin>:2: So [-he-]{+they+} [-is-]{+are+}.\n"
    )


def test_one_very_long_line(parity):
    assert parity("rewrite", "--to", "they", stdin=b"he is " * 5000 + b"x" * 10**7 + b",her").raw.endswith(b"xx,them")


def write_corpus(files, documents):
    Path("in/deep").mkdir(parents=True)
    text = "".join(json.dumps({"text": text}) + "\n" for text in biographies(documents)).encode()
    for number in range(files):
        suffix, compress = [("", bytes), (".gz", gzip.compress), (".bz2", bz2.compress), (".xz", lzma.compress)][
            number % 4
        ]
        Path(f"in/deep/{number}.jsonl{suffix}").write_bytes(compress(text))


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder, "deep").iterdir()}


def test_any_number_of_workers_gives_the_same_bytes(parity, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_CHARACTERS", 2000)
    write_corpus(4, 100)
    for workers in (1, 3):
        parity(
            "rewrite",
            "in",
            "--to",
            "they",
            "--fraction",
            0.5,
            "-o",
            workers,
            "--edits",
            f"e{workers}",
            "--workers",
            workers,
        )
    assert contents("1") == contents("3") != contents("in")
    assert Path("e1").read_bytes() == Path("e3").read_bytes()


def test_only_changed_shards_run_again(parity):
    write_corpus(3, 5)
    command = ["rewrite", "in", "-o", "in/out", "--edits", "e", "--to"]
    parity(*command, "xe")
    edits = Path("e").read_bytes()
    assert "3 of 3 files were already finished" in parity(*command, "xe").err
    assert Path("e").read_bytes() == edits
    Path("in/deep/0.jsonl").write_text('{"text": "He is."}')
    Path("in/out/deep/1.jsonl.gz").write_bytes(b"damaged")
    assert "1 of 3 files" in parity(*command, "xe").err
    assert "already finished" not in parity(*command, "fae").err
    assert Path("in/out/deep/0.jsonl").read_text() == '{"text": "Fae is."}'


def test_resumes_after_a_kill(parity):
    write_corpus(8, 500)
    command = ["rewrite", "in", "--to", "xe", "-o"]
    process = psutil.Popen([*PARITY, *command, "out", "--workers", "2"], stderr=subprocess.DEVNULL)
    while not list(Path("out/.parity").rglob("*.json")) and process.poll() is None:
        time.sleep(0.005)
    workers = process.children()
    process.kill()
    assert process.wait() != os.EX_OK
    _, alive = psutil.wait_procs(workers, timeout=20)
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)

    assert "already finished" in parity(*command, "out").err
    parity(*command, "clean")
    assert contents("out") == contents("clean")
