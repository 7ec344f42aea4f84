import gzip
import hashlib
import json
import runpy
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support import ROOT, public_data, run

from pronoun_parity import ParityError
from pronoun_parity.datasets import small_heap
from pronoun_parity.datasets.downloads import Source
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.text.grammar import spacy_model

CHECKSUM = hashlib.sha256(b"content").hexdigest()


class Handler(SimpleHTTPRequestHandler):
    def copyfile(self, source, outputfile):
        outputfile.write(source.read(3 if "cut" in self.path else -1))

    def end_headers(self):
        # As the hub answers for a large file.
        self.send_header("X-Linked-Etag", f'"{CHECKSUM}"')
        self.send_header("X-Repo-Commit", "0" * 40)
        super().end_headers()


@pytest.fixture
def url(tmp_path, monkeypatch):
    monkeypatch.setenv("PARITY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PARITY_DATA", str(tmp_path / "data"))
    Path("served").mkdir()
    Path("served/a.txt").write_bytes(b"content")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "served")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("checksum", [CHECKSUM, None])
def test_downloads_once(url, checksum):
    source = Source(name="set", credit="", url=url, files={"a.txt": checksum}, size=7)
    assert (source.fetch() / "a.txt").read_bytes() == b"content"
    Path("served/a.txt").unlink()
    assert (source.fetch() / "a.txt").read_bytes() == b"content"


@pytest.mark.parametrize(
    ("files", "message"), [({"a.txt": "0" * 64}, "checksum"), ({"a.txt": None}, "bytes"), ({"b.txt": CHECKSUM}, "404")]
)
def test_a_bad_download_leaves_no_file(url, files, message):
    with pytest.raises(ParityError, match=rf"(?s){message}.*PARITY_DATA"):
        Source(name="set", credit="", url=url, files=files, size=1).fetch()
    assert not [path for path in Path("cache").rglob("*") if path.is_file()]


def test_parity_data_comes_first_and_is_checked(url):
    source = Source(name="set", credit="", url=f"{url}/nothing", files={"a.txt": CHECKSUM})
    Path("data/set").mkdir(parents=True)
    Path("data/set/a.txt").write_bytes(b"content")
    assert source.fetch() == Path("data/set").absolute()
    Path("data/set/a.txt").write_bytes(b"changed")
    with pytest.raises(ParityError, match="wrong checksum"):
        source.fetch()


def test_pinned_checksums_fit_the_published_files(parity):
    folders = [public_data(name) for name in ("gap", "misgendered", "tango", "debiaswe")]
    assert parity("fetch", *(folder.name for folder in folders)).out.splitlines() == list(map(str, folders))


def test_spacy_comes_from_its_release_where_there_is_no_conda(url, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("PARITY_SPACY_MODEL", raising=False)
    monkeypatch.setattr(spacy_model, "find_spec", lambda name: None)
    monkeypatch.setattr(spacy_model, "RELEASE_URL", f"{url}/model.whl")
    with pytest.raises(ParityError, match="PARITY_SPACY_MODEL"):
        spacy_model.find_or_fetch()
    with zipfile.ZipFile("served/model.whl", "w") as wheel:
        wheel.writestr("en_core_web_sm/en_core_web_sm-3.8.0/config.cfg", "[nlp]")
    assert (spacy_model.find_or_fetch() / "config.cfg").read_text() == "[nlp]"


def test_an_interrupted_download_keeps_the_finished_files(url):
    Path("served/cut.txt").write_bytes(b"content")
    source = Source(name="set", credit="", url=url, files={"a.txt": CHECKSUM, "cut.txt": CHECKSUM})
    with pytest.raises(ParityError, match="Run `parity fetch set`"):
        source.fetch()
    assert [path.name for path in Path("cache/set").iterdir()] == ["a.txt"]


@pytest.mark.parametrize("release", small_heap.RELEASES.values(), ids=small_heap.RELEASES)
def test_small_heap_goes_on_from_a_failed_download(url, monkeypatch, release):
    names = [f"{release.folder}/cc-news/cc-news_1.txt", f"{release.folder}/wikipedia/wikipedia_1.txt"]
    checksum = run("git", "hash-object", "served/a.txt").strip()
    others = ["data/other.txt", f"{release.folder}-other/cc-news/cc-news_1.txt"]
    tree = [{"path": name, "type": "blob", "sha": checksum} for name in [*names, *others]]
    served = Path("served", release.repository)
    first, second = (served / release.commit / name for name in names)
    listing = json.dumps({"tree": tree})
    for path, content in ((served / "git/trees" / release.commit, listing), (first, "content"), (second, "spoilt")):
        path.parent.mkdir(parents=True)
        path.write_text(content)
    monkeypatch.setattr(small_heap, "_LISTINGS", url)
    monkeypatch.setattr(small_heap, "_FILES", url)
    with pytest.raises(ParityError, match="checksum"):
        release.fetch()
    first.unlink()
    second.write_text("content")
    assert list(Corpus(source=release.name).documents()) == ["content", "content"]
    assert [path.name for path in Corpus(source=f"{release.name}:wikipedia").files()] == ["wikipedia_1.txt"]


def test_the_tests_own_data_is_found_in_an_archive_by_its_checksum(url):
    fetch = runpy.run_path(str(ROOT / ".ci/fetch_data.py"))["fetch"]
    Path("served/tar.gz").mkdir()
    with tarfile.open("served/tar.gz/commit", "w:gz") as archive:
        archive.add("served/a.txt", "deep/other-name.txt")
    fetch({f"{url}/tar.gz/commit": {"set/a.txt.gz": CHECKSUM}}, Path("data"))
    assert gzip.decompress(Path("data/set/a.txt.gz").read_bytes()) == b"content"
    with pytest.raises(SystemExit, match="nothing with the checksum"):
        fetch({f"{url}/a.txt": {"b.txt": "0" * 64}}, Path("data"))
