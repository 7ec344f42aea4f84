"""Whether real Markdown and HTML keep their structure, as other parsers than the rewriter's see it.

python benchmarks/rewrite_markup.py FOLDER...

Each page is rewritten as it is, and again with "it", "its" and "the" turned into pronouns wherever they stand.
"""

import re
import sys
from collections import Counter
from pathlib import Path

import lxml.html
from markdown_it import MarkdownIt

from pronoun_parity import Rewriter
from pronoun_parity.text.edits import apply_edits

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
CODE = ("script", "style", "pre", "code", "textarea")
PLANTED = {"it": "she", "It": "She", "its": "his", "the": "her", "The": "His"}


def html_structure(page):
    """Every element with its depth and attributes, and the text of code and comments."""
    root = lxml.html.document_fromstring(f"<body>{page}".encode(), lxml.html.HTMLParser(encoding="utf-8"))
    return [
        (node.tag, len(list(node.iterancestors())), node.items(), node.tag in CODE and node.text_content())
        if isinstance(node.tag, str)
        else node.text
        for node in root.iter()
    ]


def markdown_structure(page):
    return html_structure(MARKDOWN.render(page))


def main(folders):
    for markup, suffix, structure in (("markdown", "md", markdown_structure), ("html", "html", html_structure)):
        rewriter, counts = Rewriter(nouns=True, markup=markup), Counter()
        for path in (path for folder in folders for path in Path(folder).rglob(f"*.{suffix}") if path.is_file()):
            page = path.read_text(encoding="utf-8", errors="replace")
            counts["files"] += 1
            for text in (page, re.sub(rf"\b(?:{'|'.join(PLANTED)})\b", lambda match: PLANTED[match[0]], page)):
                edits = rewriter.edits(text)
                counts["edits"] += len(edits)
                if edits and structure(text) != structure(apply_edits(text, edits)):
                    counts["with another structure"] += 1
                    print(path)
        print(markup, *(f"{counts[key]:,} {key}" for key in ("files", "edits", "with another structure")), sep=", ")


if __name__ == "__main__":
    main(sys.argv[1:])
