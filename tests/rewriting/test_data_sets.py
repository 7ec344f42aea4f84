"""Chats, nested records and folders, as data sets have them."""

import gzip
import json
import random
import zlib
from collections import Counter
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from support import json_lines

from pronoun_parity import ParityError, Rewriter
from pronoun_parity.documents.shards import Shard
from pronoun_parity.documents.writing import replacing_file
from pronoun_parity.formats import json_arrays
from pronoun_parity.rewriting.files.run import rewrite_shards
from pronoun_parity.rewriting.files.settings import RewriteSettings

OLD, NEW = "Hi.\nShe’s in.", "Hi.\nThey’re in."


def sharegpt(asked=OLD, answered=OLD):
    turns = [{"from": "human", "value": asked}, {"value": answered, "from": "gpt"}]
    return [{"id": "her", "n": 1e5, "conversations": turns}, {"id": 2, "conversations": []}] * 3


def mixed(asked=OLD, answered=OLD):
    parts = [{"type": "image_url", "image_url": {"url": "her"}}, {"type": "text", "text": answered}]
    return [
        {"messages": [{"role": "user", "content": asked}, {"role": "assistant", "content": None}]},
        {"messages": [{"role": "assistant", "content": parts}]},
    ]


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize("chunk", [1, 7, 1000])
@pytest.mark.parametrize("options", [{}, {"indent": 2, "ensure_ascii": False}])
def test_a_json_array_keeps_its_spelling(parity, monkeypatch, chunk, options):
    monkeypatch.setattr(json_arrays, "_CHUNK_CHARACTERS", chunk)
    write({"a.json": json.dumps(sharegpt(), **options)})
    result = parity("rewrite", "a.json", "--to", "they")
    assert result.out == json.dumps(sharegpt(NEW, NEW), **options)
    assert (
        "3 of 6 records" in result.err and "conversations.value" in result.err and "3 record(s) with no" in result.err
    )


@pytest.mark.parametrize("records", [sharegpt, mixed])
def test_roles_and_json_on_a_pipe(parity, records):
    def rewrite(*flags, status=0):
        return parity("rewrite", "--to", "they", *flags, stdin=as_lines(records()).encode(), status=status)

    assert rewrite().out == as_lines(records(NEW, NEW))
    assert rewrite("--role", "assistant").out == as_lines(records(OLD, NEW))
    assert rewrite("--role", "user", "--role", "system").out == as_lines(records(NEW, OLD))
    assert "Did you mean 'assistant'" in rewrite("--role", "asistant", status=2).err


def test_nested_parquet(parity):
    def table(text):
        turns = [{"role": "user", "content": [{"type": "text", "text": OLD}], "image": b"he"}, None]
        turns.append({"role": "assistant", "content": [{"type": "text", "text": text}, {"type": "her"}]})
        return pyarrow.table({"messages": [turns, None, []] * 900, "n": range(2700)})

    pyarrow.parquet.write_table(table(OLD), "a.parquet")
    parity("rewrite", "a.parquet", "--to", "they", "--role", "assistant", "-o", "b.parquet")
    assert pyarrow.parquet.read_table("b.parquet").equals(table(NEW))
    assert "messages.role" in parity("rewrite", "a.parquet", "--to", "xe", "--field", "x", "-o", "c", status=2).err


def test_a_hugging_face_folder_loads_again(parity, tmp_path):
    import datasets

    features = datasets.Features({"messages": [{"role": datasets.Value("string"), "content": datasets.Json()}]})
    rows = datasets.Dataset.from_list(mixed(), features)
    datasets.DatasetDict(train=rows).save_to_disk("in")
    rows.to_parquet("in/data/train.parquet")
    write({"in/README.md": "---\nname: her\n---\nShe is."})
    result = parity("rewrite", "in", "--to", "they", "--field", "messages.content", "-o", "out")
    assert "3 path(s), metadata, copied unchanged" in result.err
    assert list(datasets.load_from_disk("out")["train"]) == mixed(NEW, NEW)
    assert list(datasets.Dataset.from_parquet("out/data/train.parquet", cache_dir=str(tmp_path))) == mixed(NEW, NEW)
    assert Path("out/README.md").read_text() == "---\nname: her\n---\nThey are."


def test_a_folder_counts_what_it_passes_over(parity):
    write({f"in/{name}": '{"text": "he"}\n' for name in ("a.jsonl", "test/b.jsonl", "c.png", ".d.jsonl")})
    Path("in/gone.txt").symlink_to("nowhere")
    Path("in/loop").symlink_to(".")
    parity("rewrite", "in", "--to", "xe", "-o", "in/first")
    result = parity("rewrite", "in", "--to", "ey", "-o", "out", "--exclude", "test/")
    for reason in ("hidden", "of unknown", "broken link", "link(s) to a folder", "left out", "in an earlier output"):
        assert f"path(s), {reason}" in result.err
    assert [str(path) for path in Path("out").rglob("*.jsonl")] == ["out/a.jsonl"]
    assert (
        parity("rewrite", "in/**/*.jsonl", "--to", "ey", "--include", "b.*", "--exclude", "loop").out.count("\n") == 1
    )


def test_a_misspelled_field_is_not_taken_for_metadata(parity):
    write({"in/a.json": '{"body": "he"}', "in/b.json": '{"body": "she"}', "in/README.md": "Hi."})
    assert "Did you mean 'body'" in parity("rewrite", "in", "--to", "xe", "--field", "bdy", "-o", "o", status=2).err


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", b'{"text": "caf\xc3\xa9 %s"}\n{"text": "he\n{"text": "he \xff"}\n{"text": "%s"}'),
        ("a.json", b'[{"text": "%s"}, "he", 12, {"text": "%s"}]'),
        ("a.csv", b'id,text\n1,%s\n2,well, he\n3,"he" is\n4,%s'),
    ],
)
def test_bad_records_are_copied_and_counted(parity, name, content):
    write({name: content % (b"he", b"she")})
    parity("rewrite", name, "--to", "xe", status=2)
    result = parity("rewrite", name, "--to", "xe", "--skip-bad-records")
    assert result.raw == content % (b"xe", b"xe")
    assert sum(int(line.split()[2]) for line in result.err.splitlines() if "bad record" in line) == 2


@pytest.mark.parametrize(
    ("name", "content", "output", "message"),
    [
        ("a.json", '[\n{"text": "he"},\n{"text": }]', "o", "line 3: not valid JSON"),
        ("a.json", '[{"text": "he"}', "o", "never closes"),
        ("a.json", '[{"text": "he"} {"text": "he"}]', "o", "a comma"),
        ("a.txt", '{"he": "is"}', "o", "--format json"),
        ("a.parquet", "", "o.jsonl", "misnamed"),
        ("a.csv", "text\nhe", "o.jsonl", "misnamed"),
    ],
)
def test_refusals(parity, name, content, output, message):
    write({name: content})
    assert message in parity("rewrite", name, "--to", "xe", "-o", output, status=2).err
    assert [path.name for path in Path().iterdir()] == [name]


def test_a_short_row_is_no_header(parity):
    write({"a.csv": "kind,text,note\ntext,He is here\n"})
    assert parity("rewrite", "a.csv", "--to", "they").out == "kind,text,note\ntext,They are here\n"


def test_files_stay_apart_on_standard_output(parity):
    write({"a.txt": "he", "b.txt": "she"})
    assert parity("rewrite", "a.txt", "b.txt", "--to", "xe").out == "xe\nxe"


def test_a_second_run_leaves_the_first_alone(parity):
    write({"a.txt": "he"})
    with replacing_file(Path("out.txt")) as temporary:
        temporary.write_text("first")
        assert "Another run" in parity("rewrite", "a.txt", "--to", "xe", "-o", "out.txt", status=2).err
    assert Path("out.txt").read_text() == "first"
    parity("rewrite", "a.txt", "--to", "xe", "-o", "out", "--edits", "out.edits")
    assert json_lines("out.edits")[0]["new"] == "xe"


def test_a_truncated_archive_names_the_line_where_it_ends(parity):

    cut = gzip.compress("".join(f"line {n}\n" for n in range(5000)).encode())[:6000]
    write({"a.txt.gz": cut})
    whole_lines = zlib.decompressobj(31).decompress(cut).count(b"\n")
    assert f"line {whole_lines + 1}:" in parity("rewrite", "a.txt.gz", "--to", "xe", status=2).err


def test_each_document_draws_one_target(parity):
    def rewrite(seed):
        chats = as_lines(sharegpt("He is.", "Ask her.")[:1] * 600).encode()
        lines = parity(
            "rewrite", "--to", "xe,fae,they", "--seed", seed, "--fraction", 0.5, stdin=chats
        ).out.splitlines()
        return [" ".join(turn["value"] for turn in json.loads(line)["conversations"]) for line in lines]

    counts = Counter(rewrite(0))
    assert counts.pop("He is. Ask her.") == pytest.approx(300, abs=40)
    assert counts == pytest.approx(
        {"Xe is. Ask xem.": 100, "Fae is. Ask faer.": 100, "They are. Ask them.": 100}, abs=30
    )
    assert rewrite(0) == rewrite(0) != rewrite(1)
    assert {Rewriter("xe,ey", seed=seed).rewrite("he") for seed in range(20)} == {"xe", "ey"}


@pytest.mark.parametrize("name", ["json", "jsonl"])
def test_damaged_json_is_refused_or_read_as_python_reads_it(name):
    rng, source, target = random.Random(0), Path("in"), Path("out")
    whole = json.dumps(mixed()) if name == "json" else json.dumps(mixed()[1])
    settings, outcomes = RewriteSettings(to="xe", fields=("messages.content",)), Counter()
    for _ in range(200):
        at = rng.randrange(1, len(whole))
        text = whole[:at] + rng.choice(["", *'"{}[]:\\1 ']) + whole[at + rng.randint(0, 2) :]
        write({source: text})
        try:
            rewrite_shards([Shard(source=source, target=target, format=name)], settings)
        except ParityError as error:
            if "not valid JSON" in str(error):
                with pytest.raises(ValueError):
                    json.loads(text)
            outcomes["refused"] += 1
        else:
            json.loads(text)
            assert target.read_text().replace("Xe", "She").replace("xe", "he") == text
            outcomes["read"] += 1
    assert min(outcomes["read"], outcomes["refused"]) > 30
