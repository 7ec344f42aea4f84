"""Benchmarks by name or file, alone or joined."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pronoun_parity.datasets.downloads import source
from pronoun_parity.errors import require, unknown
from pronoun_parity.evaluation.benchmarks import builtin, conversations, more_conversations, ruff, tango
from pronoun_parity.evaluation.benchmarks.templates import Template, read_templates
from pronoun_parity.formats.encodings import format_suffix

DEVELOPMENT = "builtin-dev"
DEVELOPMENT_HALVES = {DEVELOPMENT, "conversations-dev", "more-conversations-dev", "fresh-conversations-dev"}


def _misgendered(pattern: str) -> list[Template]:
    data = source("misgendered")
    folder = data.fetch()
    paths = [folder / name for name in data.files]
    name_lists = [path.read_text(encoding="utf-8") for path in paths if path.match("names/*")]
    names = tuple(dict.fromkeys("\n".join(name_lists).split()))
    return [t for path in paths if path.match(pattern) for t in read_templates(path, names, "misgendered")]


_NAMED: dict[str, Callable[[], list[Template]]] = {
    "builtin": lambda: builtin.declared("dev") + builtin.declared("test"),
    DEVELOPMENT: lambda: builtin.declared("dev"),
    "builtin-test": lambda: builtin.declared("test"),
    # The four-form declaration of Ovalle et al.; `-all` has all twelve wordings.
    "misgendered": lambda: _misgendered("templates/explicit_template_42.csv"),
    "misgendered-all": lambda: _misgendered("templates/*"),
    "tango": lambda: tango.templates(source("tango").fetch()),
    "conversations": lambda: conversations.half("dev") + conversations.half("test"),
    "conversations-dev": lambda: conversations.half("dev"),
    "conversations-test": lambda: conversations.half("test"),
    "more-conversations": lambda: more_conversations.half("dev") + more_conversations.half("test"),
    "more-conversations-dev": lambda: more_conversations.half("dev"),
    "more-conversations-test": lambda: more_conversations.half("test"),
    "fresh-conversations-dev": lambda: conversations.half("dev", "fresh-conversations"),
    ruff.NAME: list,  # it is sampled, and has no templates to fill
}
# Two sets of 15 templates to go with MISGENDERED: the first paper's, which have no download, and model-written ones.
_PAPERS_ADDITIONS, _OWN_ADDITIONS = "ptp-additions", "own-additions"


def load_benchmarks(specs: Sequence[str]) -> list[Template]:
    """Return the templates of the benchmarks. A file takes its people's names from the first named one, or ours."""
    require(specs, f"No benchmark was given. Choose from: {', '.join(_NAMED)}.")
    templates = [template for spec in specs if spec in _NAMED for template in _NAMED[spec]()]
    names = templates[0].names if templates else builtin.names()
    for spec in specs:
        if spec in _NAMED:
            continue
        path = _file(spec)
        if format_suffix(path) in (".jsonl", ".ndjson", ".json"):
            templates += conversations.read_conversations(path, names, path.name, spec)
        else:
            templates += read_templates(path, names, spec)
    return list({(template.messages, template.text): template for template in templates}.values())


def _file(spec: str) -> Path:
    if spec == _PAPERS_ADDITIONS:
        return source(spec).fetch() / "templates.csv"
    if spec == _OWN_ADDITIONS:
        return Path(__file__).parent / "data" / "additions.csv"
    if not Path(spec).is_file():
        known = [*_NAMED, _OWN_ADDITIONS, _PAPERS_ADDITIONS]
        raise unknown("benchmark", spec, known, "Or give the path of a template file.")
    return Path(spec)
