"""Word files: only the text inside runs changes."""

import re
import zipfile
from pathlib import Path

import docx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from lxml import etree

from pronoun_parity.documents.batches import read_batches
from pronoun_parity.documents.locations import Locator
from pronoun_parity.documents.options import ReadOptions
from pronoun_parity.documents.shards import Shard


def run(text, style="", tag="t"):
    return f'<w:r><w:rPr>{style}</w:rPr><w:{tag} xml:space="preserve">{text}</w:{tag}></w:r>'


BOLD, CODE = "<w:b/>", '<w:rStyle w:val="VerbatimChar"/>'
PARAGRAPHS = [
    run("S", BOLD) + run("he sing") + '<w:proofErr w:type="spellEnd"/>' + run("s", BOLD) + run("."),
    run("Ask ") + f'<w:hyperlink w:anchor="her">{run("her")}</w:hyperlink>' + run(" now."),
    run("He ") + f"<w:del>{run('says he ', tag='delText')}</w:del>{run('is')}<w:ins>{run(' here.')}</w:ins>",
    f"<w:moveFrom>{run('She was moved.')}</w:moveFrom>",
    run("If he or ") + run("she", BOLD) + run(" is in, call ") + run("he", CODE) + run(" PAGE he ", tag="instrText"),
    run("Thank him") + f"<w:r><w:pict><w:txbxContent><w:p>{run('She has a box.')}</w:p></w:txbxContent></w:pict></w:r>",
    "<w:r><w:t>Who:</w:t><w:tab/><w:t>he</w:t><w:br/><w:t>was here.</w:t></w:r>",
]
WANTED = {
    "word/document.xml": [
        *("T", "hey sing", "", "."),
        *("Ask ", "them", " now."),
        *("They ", "are", " here."),
        "She was moved.",
        *("If they", "", " are in, call ", "he"),
        *("Thank them", "They have a box."),
        *("Who:", "they", "were here."),
        *("Their cell", "They are."),
    ],
    "word/footnotes.xml": ["They have a note."],
    "word/header1.xml": ["Their header"],
}


@pytest.fixture(autouse=True)
def word_file(in_empty_folder):
    document = docx.Document()
    for runs in PARAGRAPHS:
        document.element.body.sectPr.addprevious(parse_xml(f"<w:p {nsdecls('w')}>{runs}</w:p>"))
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "Her cell", "He is."
    document.sections[0].header.paragraphs[0].text = "His header"
    notes = f"<w:footnotes {nsdecls('w')}><w:footnote><w:p>{run('She has a note.')}</w:p></w:footnote></w:footnotes>"
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, notes.encode(), document.part.package)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    document.save("a.docx")


def members(path):
    with zipfile.ZipFile(path) as archive:
        found = {name: archive.read(name) for name in archive.namelist()}
    return found | {name: etree.tostring(etree.fromstring(found[name]), method="c14n").decode() for name in WANTED}


def test_only_the_text_of_runs_changes(parity):
    text = re.compile(r"<w:t(?: [^>]*)?>([^<]*)</w:t>")
    result = parity("rewrite", "a.docx", "--to", "they", "-o", "b.docx", "--diff")
    assert result.out.startswith("a.docx:1: [-She-]{+They+} [-sings-]{+sing+}.\na.docx:2: ")
    old, new = members("a.docx"), members("b.docx")
    assert {name: text.findall(new[name]) for name in WANTED} == WANTED
    for name in WANTED:
        old[name], new[name] = text.sub("", old[name]), text.sub("", new[name])
    assert old == new


def test_undo_restores_each_run(parity):
    before = members("a.docx")
    for target in ("swap", "they"):
        parity("rewrite", "a.docx", "--to", target, "--in-place", "--edits", "e")
    assert members("a.docx") != before
    parity("rewrite", "--undo", "e")
    assert members("a.docx") == before


def test_a_place_is_a_paragraph():
    (batch,) = read_batches(Shard(source=Path("a.docx"), target=None, format="docx"), ReadOptions())
    text, locator = batch.records[0].raw, Locator("a.docx", batch)
    assert locator.locate(1, 0, text.index("her now"))[1:] == (2, 5, None, None, "body")
    assert locator.locate(1, 0, text.index("a note")).field == "footnotes"


def test_refusals(parity):
    assert "Give -o" in parity("rewrite", "a.docx", "--to", "xe", status=2).err
    assert "misnamed" in parity("rewrite", "a.docx", "--to", "xe", "-o", "b.txt", status=2).err
    whole = Path("a.docx").read_bytes()
    for damaged in (b"", b"He is.", whole[:-200], whole[:3000] + bytes(500) + whole[3500:]):
        Path("a.docx").write_bytes(damaged)
        assert "as a Word file" in parity("rewrite", "a.docx", "--to", "xe", "--in-place", status=2).err
        assert Path("a.docx").read_bytes() == damaged
