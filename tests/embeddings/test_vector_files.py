"""`parity audit` reads vector files as people have them, and says where a broken one goes wrong."""

import codecs
import gzip
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors, Word2Vec
from gensim.test.utils import datapath

from pronoun_parity.embeddings.files import read_vectors

WORDS = "man boy father son woman girl mother aunt salary office career café home family wedding baby".split()
MATRIX = np.random.default_rng(0).normal(size=(16, 6)).astype("<f4")
OWN = ["--word-sets", "own.csv", "--tests", "own", "--json"]


def text(words=WORDS, matrix=MATRIX, header=True):
    lines = [f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, matrix, strict=True)]
    return (f"{len(words)} {matrix.shape[1]}\n" * header + "".join(lines)).encode()


def binary(words=WORDS, matrix=MATRIX, end=b"\n"):
    rows = [word.encode() + b" " + row.tobytes() + end for word, row in zip(words, matrix, strict=True)]
    return b"%d %d\n" % matrix.shape + b"".join(rows)


def led_by(word):
    return [word, *WORDS], np.vstack([np.ones(6, "<f4"), MATRIX])


def write(name, content):
    Path(name).write_bytes(content)
    return name


def ask_for(words):
    rows = [",".join(words[n::4]) for n in range(4)]
    write("own.csv", "\n".join(["x,y,a,b", *rows]).encode())


@pytest.fixture
def audit(parity):
    ask_for(WORDS)
    return lambda *arguments, status=0: parity("audit", *arguments, *OWN, status=status)


@pytest.fixture
def numbers(audit):
    return lambda *given: [row["value"] for row in json.loads(audit(*given).out)["results"]]


@pytest.fixture
def expected(numbers):
    plain = numbers(write("plain.txt", text()))
    assert plain and None not in plain
    return pytest.approx(plain, abs=1e-5)


@pytest.fixture
def refusal(audit):
    def run(name):
        result = audit(name, status=2)
        assert not result.out and name in result.err and "Traceback" not in result.err
        return " ".join(result.err.split())

    return run


FORMS = {
    "word2vec.bin": binary(),
    "no-newlines.bin": binary(end=b""),
    "glove.txt": text(header=False),
    "fasttext.vec": text().replace(b"\n", b" \n"),
    "text.txt.gz": gzip.compress(text(), mtime=0),
    "glove.txt.gz": gzip.compress(text(header=False), mtime=0),
    "binary.bin.gz": gzip.compress(binary(), mtime=0),
    "bom.txt": codecs.BOM_UTF8 + text(),
    "bom-glove.txt": codecs.BOM_UTF8 + text(header=False),
    "crlf.txt": text().replace(b"\n", b"\r\n"),
    "crlf-glove.txt": text(header=False).replace(b"\n", b"\r\n"),
    "cr.txt": text().replace(b"\n", b"\r"),
    "no-last-newline.txt": text().rstrip(),
    "blank-last-line.txt": text() + b"\n",
    "spaced-key.txt": text(*led_by("man of war")),
    "spaced-first-key-glove.txt": text(*led_by(". . ."), header=False),
    "spaced-key-with-number.txt": text(*led_by("route 66")),
    "number-as-first-key-glove.txt": text(*led_by("17"), header=False),
    "spaced-key-with-version.txt": text(["ubuntu 22.04", *WORDS], np.vstack([MATRIX[:1], MATRIX])),
    "unicode-spaces-in-key.txt": text(*led_by("man\u00a0\u2028\u0085")),
    "bad-utf8.txt": text(*led_by("man?")).replace(b"man?", b"man\xc3"),
    "bad-utf8.bin": binary(*led_by("man?")).replace(b"man?", b"man\xc3"),
    "binary-misnamed.txt": binary(),
    "text-misnamed.bin": text(),
    "gzip-misnamed.txt": gzip.compress(text(), mtime=0),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_numbers(numbers, expected, name):
    assert numbers(write(name, FORMS[name])) == expected


@pytest.mark.parametrize("is_binary", [False, True])
def test_word2vec_files_that_gensim_wrote(numbers, expected, is_binary):
    vectors = KeyedVectors(6)
    vectors.add_vectors(WORDS, MATRIX)
    vectors.save_word2vec_format("vectors", binary=is_binary)
    assert numbers("vectors") == expected


def saved_by_gensim(key, place, **options):
    vectors = KeyedVectors(6)
    vectors.add_vectors([*WORDS[:place], key, *WORDS[place:]], np.insert(MATRIX, place, MATRIX[3] / 3, axis=0))
    vectors.save_word2vec_format("vectors", **options)
    return vectors


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("place", [0, 9])
@pytest.mark.parametrize("key", ["", "\t", " "])
def test_a_key_of_white_space_or_nothing(key, place, header):
    saved, read = saved_by_gensim(key, place, write_header=header), read_vectors(Path("vectors"))
    assert list(read.words) == saved.index_to_key and np.array_equal(read.matrix, saved.vectors)


@pytest.mark.parametrize("place", [0, 9])
@pytest.mark.parametrize("key", [" ", "new york", "new hat", "a b"])
def test_a_space_in_a_binary_key_is_refused(refusal, key, place):
    saved_by_gensim(key, place, binary=True)
    assert re.search(rf"vector {place + 1}: .* this key has a space", refusal("vectors"))


@pytest.mark.parametrize("matrix", [MATRIX, MATRIX.astype("f2")], ids=["float32", "from-float16"])
def test_big_endian_values_are_refused(refusal, matrix):
    assert "big-endian" in refusal(write("big.bin", binary(matrix=matrix.astype(">f4"))))


@pytest.mark.parametrize("scale", [0, 1e-20, 1e6])
def test_a_row_of_unusual_size_is_read(scale):
    matrix = np.vstack([MATRIX[:-1], MATRIX[-1] * np.float32(scale)])
    assert np.array_equal(read_vectors(Path(write("v.bin", binary(matrix=matrix)))).matrix, matrix)


@pytest.mark.parametrize("name", ["lee_fasttext.bin", "lee_fasttext_new.bin"])
def test_a_whole_fasttext_model_is_named(refusal, name):
    assert "fastText model" in refusal(datapath(name))


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("place", [0, 9])
def test_a_key_with_spaces_can_be_asked_for(numbers, expected, header, place):
    words = [*WORDS[:place], "new york city", *WORDS[place + 1 :]]
    ask_for(words)
    assert numbers(write("phrases.txt", text(words, header=header))) == expected


def test_uncased_vectors_fold_case(numbers, expected):
    ask_for([word.title() for word in WORDS])
    assert numbers("plain.txt") == expected


def test_cased_vectors_keep_cases_apart(audit, numbers, expected):
    write("cased.txt", text([word.title() for word in WORDS] + WORDS, np.vstack([MATRIX[::-1] + 1, MATRIX])))
    assert numbers("cased.txt") == expected
    ask_for(["MAN", *WORDS[1:]])
    assert json.loads(audit("cased.txt").out)["tests"]["own"]["missing"] == {"cased.txt": ["MAN"]}


@pytest.mark.parametrize("content", [text(), text(header=False), binary()], ids=["text", "glove", "binary"])
def test_limit_reads_the_first_vectors(audit, content):
    document = json.loads(audit(write("vectors", content), "--limit", 14).out)
    assert document["tests"]["own"]["missing"] == {"vectors": WORDS[14:]}


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("row", ["1 2 3 4 5", "1 2 3 4 5 6 7", "1 2 x 4 5 6", "1 2 nan 4 5 6", ""])
def test_a_bad_row_names_its_line(refusal, header, row):
    lines = text(header=header).splitlines()
    lines[10] = f"career {row}".encode()
    assert re.search(r"line 11\b", refusal(write("bad.txt", b"\n".join(lines))))


def test_a_key_that_could_be_a_ragged_row_is_named(audit):
    assert "'word 0.5'" in audit(write("doubt.txt", text(["word 0.5", *WORDS], np.vstack([MATRIX[:1], MATRIX])))).err


@pytest.mark.parametrize(
    ("content", "place"),
    [
        (text()[:-30], r"line 17\b"),
        (text(header=False)[:-30], r"line 16\b"),
        (b"".join(text().splitlines(keepends=True)[:12]), r"\b1[123]\b"),
        (binary()[: binary().index(b"home") + 10], r"\b1[23]\b"),
        (gzip.compress(text(), mtime=0)[:-100], r"\d"),
        (b"\x28\xb5\x2f\xfd" + bytes(range(255, 0, -1)), "damaged"),
    ],
    ids=["mid-row", "mid-row-glove", "between-rows", "binary", "gzip", "zstd"],
)
def test_a_truncated_file_names_its_place(refusal, content, place):
    assert re.search(place, refusal(write("cut.dat", content)))


@pytest.mark.parametrize("content", [b"", b"16 6\n", b"Not vectors at all.\nOnly prose.\n", bytes(range(256))], ids=len)
def test_other_files_are_refused(refusal, content):
    refusal(write("other.txt", content))


@pytest.mark.parametrize("name", ["vectors.kv", "vectors.kv.gz", "whole.model"])
def test_gensims_own_format_needs_the_flag(numbers, expected, refusal, name):
    model = Word2Vec([WORDS], vector_size=6, min_count=1, workers=1)
    model.wv[WORDS] = MATRIX
    (model if name == "whole.model" else model.wv).save(name)
    assert "--trust-pickle" in refusal(name)
    assert numbers(name, "--trust-pickle") == expected


class LeavesAMark:
    def __reduce__(self):
        return Path.touch, (Path("mark"),)


@pytest.mark.parametrize("protocol", [0, 2, 5])
@pytest.mark.parametrize("name", ["vectors.kv", "vectors.bin", "vectors.txt.gz"])
def test_a_pickle_never_runs_without_the_flag(refusal, name, protocol):
    content = pickle.dumps(LeavesAMark(), protocol)
    refusal(write(name, gzip.compress(content) if name.endswith(".gz") else content))
    assert not Path("mark").exists()


def test_a_trusted_pickle_runs_and_must_hold_vectors(audit):
    audit(write("vectors.kv", pickle.dumps(LeavesAMark())), "--trust-pickle", status=2)
    assert Path("mark").exists()


@pytest.mark.parametrize("kind", ["untied", "tied"])
def test_a_transformers_folder_gives_its_input_embeddings(numbers, models, tokenizer, kind):
    from transformers import AutoModelForCausalLM

    folder = getattr(models, kind)
    words = "he him his himself she her hers herself they them their theirs the and of to".split()
    ids = [tokenizer.encode(f" {word}") for word in words]
    assert {len(pieces) for pieces in ids} == {1}
    matrix = AutoModelForCausalLM.from_pretrained(folder).get_input_embeddings().weight.detach().numpy()
    ask_for(words)
    from_file = numbers(write("rows.txt", text(words, matrix[np.ravel(ids)])))
    assert None not in from_file
    assert numbers(folder) == pytest.approx(from_file, abs=1e-5)
