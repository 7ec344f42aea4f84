"""Fixes as tracked changes in Word. LibreOffice accepts and rejects them, as a reviewer would."""

import shutil
import subprocess
import zipfile
from pathlib import Path

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from lxml import etree
from stand_ins import LastNamed, use_in_commands
from support import ROOT

SYSTEM_PYTHON = "/usr/bin/python3"
CHECK = ["check", "--person", "Robin=they"]
NAMESPACES = f'{nsdecls("w")} xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


PLAIN = [
    run("Robin is new. ") + run("H", "<w:b/>") + run("e runs the lab, and he likes his job."),
    "<w:r><w:t>Robin:</w:t><w:tab/><w:t>he was here</w:t><w:br/><w:t>and maybe he sings.</w:t></w:r>",
    run("Ask ")
    + f'<w:hyperlink w:anchor="a">{run("him")}</w:hyperlink>'
    + run(". Sam said, “Robin is in, and he knows.”"),
]
INSERTED = (
    run("Robin ") + f'<w:ins w:id="7" w:author="Sam" w:date="2020-01-01T00:00:00Z">{run("says he is in")}</w:ins>'
)
BOX = f"<w:pict><w:txbxContent><w:p>{run('Robin says he is in.')}</w:p></w:txbxContent></w:pict>"
VERSIONS = f"<mc:Choice>{BOX}</mc:Choice><mc:Fallback>{BOX}</mc:Fallback>"
BOXES = f"<w:r><mc:AlternateContent>{VERSIONS}</mc:AlternateContent></w:r>"


@pytest.fixture(autouse=True)
def scripted(monkeypatch):
    use_in_commands(monkeypatch, LastNamed("Robin Park"))


def save(name, *paragraphs):
    document = docx.Document()
    for runs in paragraphs:
        document.element.body.sectPr.addprevious(parse_xml(f"<w:p {NAMESPACES}>{runs}</w:p>"))
    document.save(name)
    return Path(name)


def select(path, query, member="word/document.xml"):
    with zipfile.ZipFile(path) as archive:
        root = etree.fromstring(archive.read(member))
    return root.xpath(query, namespaces={"w": root.nsmap["w"]})


def test_accepting_gives_the_fix_and_rejecting_the_original(parity):
    if not shutil.which("soffice") or subprocess.run([SYSTEM_PYTHON, "-c", "import uno"]).returncode:
        pytest.skip("needs LibreOffice, and its Python bridge (python3-uno)")
    for name in ("original", "fixed", "accepted"):
        save(f"{name}.docx", *PLAIN)
    parity(*CHECK, "fixed.docx", "--fix", status=1)
    parity(*CHECK, "accepted.docx", "--track-changes", status=1)
    shutil.copyfile("accepted.docx", "rejected.docx")
    subprocess.run([SYSTEM_PYTHON, ROOT / "tests/documents/libreoffice.py"], check=True, timeout=240)
    shown = {path.stem: path.read_text() for path in Path().glob("*.txt")}
    assert shown["accepted"] == shown["fixed"] != shown["original"] == shown["rejected"]
    assert "**T**hey run the lab, and they like their job" in shown["accepted"]


def test_what_has_no_fix_is_a_comment_once_and_all_can_be_undone(parity):
    path, page = save("a.docx", *PLAIN), Path("a.md")
    page.write_text("Robin is in. He sings.")
    before = path.read_bytes()
    for _ in range(2):
        assert parity(*CHECK, ".", "--track-changes", status=1).out.count("a.docx") == 2
        assert select(path, "//w:comment//w:t/text()", "word/comments.xml") == [
            'Robin uses they/them, not "he". Suggested: they, sing.',
            'Robin uses they/them, not "he".',
        ]
    assert select(path, "//w:commentRangeStart/following-sibling::w:r[1]/w:t/text()") == ["he", "he"]
    assert set(select(path, "//w:ins/@w:author | //w:del/@w:author")) == {"parity"} and "He" in page.read_text()
    parity("check", "--undo")
    assert path.read_bytes() == before


def test_comments_alone_can_be_undone_unless_the_file_has_changed(parity):
    path = save("a.docx", run("Robin is in, and maybe he sings."))
    before = path.read_bytes()
    parity(*CHECK, path, "--track-changes", status=1)
    parity("check", "--undo")
    assert path.read_bytes() == before
    parity(*CHECK, path, "--track-changes", status=1)
    save(path, run("All new."))
    assert "Reject them in Word" in parity("check", "--undo", status=2).err


@pytest.mark.parametrize("flag", ["--fix", "--track-changes"])
def test_a_fix_in_another_authors_insertion_is_ours(parity, flag):
    path = save("a.docx", INSERTED)
    before = path.read_bytes()
    parity(*CHECK, path, flag)
    assert "".join(select(path, "//w:t/text()")) == "Robin says they are in"
    assert "".join(select(path, "//w:ins[@w:author='Sam']//w:r/*/text()")) == "says he is in"
    assert select(path, "//w:p/w:ins[@w:author='parity']//w:t/text()") == ["they", "are"]
    assert len(ids := select(path, "//@w:id")) == len(set(ids))
    parity("check", "--undo")
    assert path.read_bytes() == before


def test_a_text_box_is_reported_once_and_fixed_in_both_its_copies(parity):
    path = save("a.docx", run("Hello.") + BOXES, run("Goodbye."))
    assert parity(*CHECK, path, status=1).out.count("misgendered") == 1
    parity(*CHECK, path, "--fix")
    assert select(path, "//w:txbxContent//w:t/text()") == ["Robin says they are in."] * 2
    parity("check", "--undo")
    assert select(path, "//w:txbxContent//w:t/text()") == ["Robin says he is in."] * 2


def test_a_comment_from_a_footer_does_not_cut_an_edit_of_the_first_word(parity):
    document = docx.Document()
    document.add_paragraph("Robin Park is in.")
    document.sections[0].footer.paragraphs[0].text = "robin.park@example.org"
    document.save("a.docx")
    Path("parity.toml").write_text('[people]\n"Wren Park" = { former_names = ["Robin Park"] }')
    parity("check", "a.docx", "--track-changes", status=1)
    assert "".join(select("a.docx", "//w:t/text()")) == "Wren Park is in."
    assert select("a.docx", "//w:comment//w:t/text()", "word/comments.xml")[0].startswith("In the footer")


def test_the_diff_is_readable(parity):
    path = save("a.docx", run("Robin says he is in."))
    assert parity(*CHECK, path, "--diff", status=1).out == "a.docx:1: Robin says [-he-]{+they+} [-is-]{+are+} in.\n"
