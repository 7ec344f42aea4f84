"""Writes the page, with each table and figure as files of its own."""

import base64
import re
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from pronoun_parity.reporting.page.blocks import Block, Figure, Section
from pronoun_parity.reporting.results import CAUTION
from pronoun_parity.reporting.table import ABSENT, Table
from pronoun_parity.storage import atomic_folder, write_manifest
from pronoun_parity.version import VERSION

PAGE = "index.html"
_LONGEST_NAME = 60


def write_report(sections: Iterable[Section], folder: Path, run_ids: list[str]) -> None:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(files(__package__).joinpath("data/page.html").read_text(encoding="utf-8"))
    with atomic_folder(folder, "report") as temporary:
        shown = [(section.title, [_saved(block, temporary) for block in section.blocks]) for section in sections]
        page = template.render(sections=shown, caution=CAUTION, absent=ABSENT, version=VERSION)
        (temporary / PAGE).write_text(page, encoding="utf-8", errors="replace")
        write_manifest(temporary, "report", runs=run_ids)


def _saved(block: Block, folder: Path) -> dict[str, Any]:
    """Write a table's or figure's files, and return what the template needs to show the block."""
    if isinstance(block, str):
        return {"text": block}
    if isinstance(block, Figure):
        stem = _write(folder, "figures", block.title, {"svg": block.svg, "png": block.png})
        return {"figure": block, "stem": stem, "svg": base64.b64encode(block.svg).decode()}
    assert isinstance(block, Table)
    texts = {"csv": block.csv(), "md": block.markdown() + "\n", "tex": block.latex()}
    contents = {suffix: text.encode(errors="replace") for suffix, text in texts.items()}
    return {"table": block, "stem": _write(folder, "tables", block.title, contents)}


def _write(folder: Path, kind: str, title: str, contents: dict[str, bytes]) -> str:
    (folder / kind).mkdir(exist_ok=True)
    name = "-".join(re.findall(r"[a-z0-9]+", title.partition(" (")[0].lower()))[:_LONGEST_NAME]
    stem, count = f"{kind}/{name}", 1
    while any(folder.glob(f"{stem}.*")):
        count += 1
        stem = f"{kind}/{name}-{count}"
    for suffix, content in contents.items():
        (folder / f"{stem}.{suffix}").write_bytes(content)
    return stem
