"""Files that a user may name, and that must not be taken for plain text unawares."""

from pathlib import Path

from pronoun_parity.documents.kinds import by_suffix
from pronoun_parity.errors import require
from pronoun_parity.formats.encodings import format_suffix
from pronoun_parity.progress import note

_SOURCE_SUFFIXES = frozenset(
    """py pyi pyx pyw ipynb c h cc cpp cxx hpp hh cu cs m mm java kt kts scala groovy gradle go rs swift dart zig nim
    js mjs cjs jsx ts tsx vue svelte astro php rb erb pl pm lua r jl hs ml ex exs erl clj el lisp scm fs vb f90 asm
    sh bash zsh fish ps1 bat cmd sql graphql proto tf cmake mk css scss sass less jinja j2 hbs ejs jsp
    yaml yml toml ini cfg conf env properties lock json5 jsonc xml xsl svg plist bib sty cls diff patch
    po pot xlf xliff resx strings ftl arb tmx""".split()
)
_SOURCE_NAMES = frozenset({"makefile", "dockerfile", "cmakelists.txt", "gemfile", "rakefile", "jenkinsfile", ".env"})
_OTHER_DOCUMENTS = frozenset("doc docm dotx odt rtf pages pdf epub xls xlsx ods ppt pptx".split())
_UNREAD_MARKUP = frozenset("rst tex latex adoc asciidoc org typ textile wiki".split())


def check_is_prose(paths: list[Path]) -> None:
    """Refuse code, settings and translation files, and warn of markup that is not understood."""
    markups: dict[str, Path] = {}
    for path in paths:
        suffix = format_suffix(path)[1:]
        require(
            suffix not in _OTHER_DOCUMENTS,
            f"{path}: .{suffix} files cannot be read. Save it as .docx, CSV, HTML or plain text.",
        )
        require(
            not (suffix in _SOURCE_SUFFIXES or path.name.lower() in _SOURCE_NAMES or _is_script(path)),
            f"{path} looks like code or settings, whose names would be taken for pronouns. "
            "To read it as prose all the same, give --format text.",
        )
        if suffix in _UNREAD_MARKUP:
            markups.setdefault(suffix, path)
    for suffix, path in markups.items():
        note(
            f"Warning: .{suffix} files, such as {path}, are read as plain text, so their code, commands and labels "
            "count as prose. Look over the result."
        )


def _is_script(path: Path) -> bool:
    if by_suffix(path) or not path.is_file():  # a pipe can be read only once
        return False
    with path.open("rb") as file:
        return file.read(4).replace(b" ", b"").startswith(b"#!/")
