"""Markdown, HTML and subtitles: the prose changes, and the structure that another parser sees does not."""

import random
import re
from pathlib import Path

import pytest
from rewrite_markup import html_structure, markdown_structure
from support import json_lines

from pronoun_parity import ParityError, Rewriter

CUE = "00:00:01.000 --> 00:00:02.000"
FAULTS = [case for path in sorted(Path(__file__).parent.glob("*faults.jsonl")) for case in json_lines(path)]


@pytest.mark.parametrize("case", FAULTS, ids=lambda case: case["kind"])
def test_reported_fault(parity, case):
    path = Path(f"in.{case['suffix']}")
    path.write_bytes(case["text"].encode())
    assert parity("rewrite", path, *case["flags"].split()).out == case["want"]


@pytest.mark.parametrize(
    ("markup", "text", "want"),
    [
        ("markdown", "---\nby: he\n---\n# Café: *he* is\n", "---\nby: he\n---\n# Café: *they* are\n"),
        ("markdown", "- a\n\n  ```\n  he\n  ```\n> ~~~\n> she\n> ~~~\n", None),
        ("markdown", "- She\n  sings\n- to her\n- friends", "- They\n  sing\n- to them\n- friends"),
        ("markdown", "| her | dog |\n|-|-|\n| he is | `he` |", "| them | dog |\n|-|-|\n| they are | `he` |"),
        ("markdown", '![her dog](her "his") [x][her]\n\n[her]: /his "he"', None),
        ("markdown", "She [runs] far.\n\n[runs]: /x", None),
        ("markdown", "Use her `main` loop.", "Use their `main` loop."),
        ("markdown", "**S**he is, and she&#39;s in.", "**T**hey are, and they&#39;re in."),
        ("markdown", "If **he** or **she** is in.", None),
        ("markdown", "> If he or\r\n> she is in.", "> If they\r\n> are in."),
        ("markdown", "A <kbd>he</kbd> key.\n\n<pre>\n\nhe\n</pre>\n\n<div title='he'>", None),
        ("markdown", "She adds a <script> tag. He is.", "They add a <script> tag. They are."),
        ("markdown", "<div>\nShe is.\n</div>\n\n$he$ {{ he }}", "<div>\nThey are.\n</div>\n\n$he$ {{ he }}"),
        ("markdown", "It is $5, she says, or US$6.", "It is $5, they say, or US$6."),
        ("markdown", '{\n  "by": "he"\n}\n\nShe is.', '{\n  "by": "he"\n}\n\nThey are.'),
        ("markdown", "---\n\nShe is.\n\n---\n", "---\n\nThey are.\n\n---\n"),
        ("markdown", "{{< highlight go >}}\nhe := her\n\nshe++\n{{< /highlight >}} {# he #}", None),
        ("markdown", "{% if he %}She is.{% endif %}", "{% if he %}They are.{% endif %}"),
        ("markdown", "`{{` opens, she says, and `}}` ends.", "`{{` opens, they say, and `}}` ends."),
        (
            "markdown",
            '??? tip "Her way"\n\tShe is.\n\n\t=== "A"\n\n\t\tHe is.\n\n\t\t    he = 1\n\nEnd.\n\n    she = 2',
            '??? tip "Their way"\n\tThey are.\n\n\t=== "A"\n\n\t\tThey are.\n\n\t\t    he = 1\n\nEnd.\n\n    she = 2',
        ),
        ("markdown", "!!! note\n    ```\n    he\n    ```\n\n```\n!!! note\n    she\n```", None),
        ("mdx", "---\nby: he\n---\nimport he from 'he'\nexport const her = {\n  a: 1,\n\n  he: 'she',\n}\n", None),
        ("mdx", "<Card by={{ he: '}' }} on={() => her > 1}\n  title='her > his' />\n\n{/* she's in */}", None),
        ("mdx", "{people.map(he => (\n\n  <li>{he} isn't her</li>\n))}\n\n<Code>he</Code> `{` and `he`", None),
        (
            "mdx",
            "<Tabs>\n  <Tab>\n    She is.\n\n    ```js\n    he {\n    ```\n\n    He is.\n  </Tab>\n</Tabs>",
            "<Tabs>\n  <Tab>\n    They are.\n\n    ```js\n    he {\n    ```\n\n    They are.\n  </Tab>\n</Tabs>",
        ),
        (
            "mdx",
            "<B>She</B> has her {n} keys to\nexport her way.",
            "<B>They</B> have their {n} keys to\nexport their way.",
        ),
        (
            None,
            "He greets {{user}} and waves. ${he} {{a::{{b}}::her}}",
            "They greet {{user}} and wave. ${he} {{a::{{b}}::her}}",
        ),
        (
            "vtt",
            f"WEBVTT\n\n{CUE}\n \nso<00:01.100><c> she</c>\n\n{CUE}\nso she\n "
            f"\n\n{CUE}\nso she\nis<c> in</c>\n\n{CUE}\nis in",
            f"WEBVTT\n\n{CUE}\n \nso<00:01.100><c> they</c>\n\n{CUE}\nso they\n "
            f"\n\n{CUE}\nso they\nare<c> in</c>\n\n{CUE}\nare in",
        ),
        ("srt", f"1\n{CUE}\n- Ask her\\N- He\\his.", f"1\n{CUE}\n- Ask them\\N- They\\hare."),
        ("html", "See <a href=x>her talk</a>, or see her talk.", "See <a href=x>their talk</a>, or see them talk."),
        ("html", "<p>to her</p><p>friends</p>", "<p>to them</p><p>friends</p>"),
        ("html", "<p>She\n      <i>is</i> &lt; 3 < 4 &amp; her", "<p>They\n      <i>are</i> &lt; 3 < 4 &amp; them"),
        ("html", "<b>He</b> or <b>she</b> is", "<b>They</b><b></b> are"),
        ("html", "<!-- he --><![he]><style>.he{}</style><pre><pre>x</pre>he</pre><textarea>he</textarea>", None),
        ("html", "<a title='a > he'>x</a><CODE>he</CODE><script>'<p>he</p>'</script>", None),
        ("html", "<title>She is</title>She&rsquo;s at AT&T", "<title>They are</title>They&rsquo;re at AT&T"),
        (
            "srt",
            f"1\n{CUE}\n{{\\an8}}<i>She</i>\n\n2\n{CUE}\nis in.",
            f"1\n{CUE}\n{{\\an8}}<i>They</i>\n\n2\n{CUE}\nare in.",
        ),
        ("srt", f"1\n{CUE}\n- Ask her\n- Dogs bark.", f"1\n{CUE}\n- Ask them\n- Dogs bark."),
        ("srt", f"1\n{CUE}\nif he or\nshe\nis in", None),
        (
            "vtt",
            f"WEBVTT he\n\nNOTE he is\n\nher\n{CUE} region:his\n<v Her>he <00:01.500>is",
            f"WEBVTT he\n\nNOTE he is\n\nher\n{CUE} region:his\n<v Her>they <00:01.500>are",
        ),
    ],
)
def test_prose_and_only_prose(markup, text, want):
    assert Rewriter(markup=markup).rewrite(text) == (want or text)


def test_markup_in_a_field_and_on_a_pipe(parity):
    record = b'{"text": "<a href=\\"her\\">She</a> is"}'
    assert parity("rewrite", "--to", "they", "--markup", "html", stdin=record).raw == record.replace(
        b"She</a> is", b"They</a> are"
    )
    assert parity("rewrite", "--to", "xe", stdin=b"<html lang=he>he").out == "<html lang=he>xe"
    with pytest.raises(ParityError, match="Did you mean 'markdown'"):
        Rewriter(markup="markdwn")


def test_mdx_whose_scripts_never_close_is_refused():
    with pytest.raises(ParityError, match="not MDX"):
        Rewriter(markup="mdx").rewrite("She is. { " * 100)


def test_fixed_spaces_are_read_as_spaces_and_kept():
    text = "If he or she has her own key, Ari (she/her) is in."
    assert Rewriter().rewrite(text.replace(" ", "\xa0")) == Rewriter().rewrite(text).replace(" ", "\xa0")


WORDS = "he |She |her |his |or |and |is |runs |'s |dog |actress |. |é |&amp;|&#39;s |\n|\n\n".split("|")
MARKS = {
    "markdown": "*|**|`|[|](her)|![|> |- |# |    |```\n|\n[her]: u\n|<b>|</b>|<i title=he>|\\|  \n".split("|"),
    "html": "<p>|</p>|<b>|</b>|<br>|<a href='her'>|</a>|<pre>|</pre>|<script>he</script>|<!-- he -->".split("|"),
}


def random_pages(pieces, count):
    rng = random.Random(0)
    return ["".join(rng.choices(pieces, k=rng.randint(1, 25))) for _ in range(count)]


@pytest.mark.parametrize(("markup", "structure"), [("markdown", markdown_structure), ("html", html_structure)])
def test_random_pages_keep_their_structure(markup, structure):
    pages = random_pages(WORDS * 2 + MARKS[markup], 500)
    rewritten = Rewriter(nouns=True, markup=markup).rewrite_many(pages)
    assert sum(map(str.__ne__, pages, rewritten)) > 250
    for before, after in zip(pages, rewritten, strict=True):
        assert structure(before) == structure(after), before


@pytest.mark.parametrize("markup", ["markdown", "mdx", "html", "srt"])
def test_broken_markup_keeps_its_lines_and_marks(markup):
    broken = ["{{", "}}", "\n!!! a\n", *"{}<>&$|\r\0\ud83d", "<![", "<!", "</", "&#", "[H]e ", "\x1b[1m", f"\n{CUE}\n"]
    pages = random_pages(WORDS + MARKS["markdown"] + MARKS["html"] + broken, 500)
    for before, after in zip(pages, Rewriter("xe", markup=markup).rewrite_many(pages), strict=True):
        assert re.findall(r"[\r\n<>\[\]*`]", before) == re.findall(r"[\r\n<>\[\]*`]", after), before
