"""Template tags, shortcodes and macros, which any text can have: {{user}}, {% include x %}, {{< ref "x" >}}."""

import re

from pronoun_parity.text.markup.prose import NOUN, Prose, stand_in

_CODE_TAGS = "highlight|code|codeblock|comment|katex|math|mermaid|plantuml|javascript|stylesheet|schema"
# A tag ends in its paragraph, so that a stray brace hides little.
_INSIDE = r"(?!`)(?:(?!\n[ \t]*\r?\n|```)[^{}]|\{\{?[^{}\n]{0,200}+\}\}?){0,500}"
_TEMPLATE = re.compile(
    rf"""(?P<block>\{{%-?\s*(?P<tag>{_CODE_TAGS})\b(?:(?!\{{%)(?s:.)){{0,20000}}+\{{%-?\s*end(?P=tag)\s*-?%\}}
      | \{{\{{[<%]\s*(?P<code>{_CODE_TAGS})\b(?:(?!\{{\{{[<%])(?s:.)){{0,20000}}+\{{\{{[<%]\s*/(?P=code)\s*[>%]\}}\}})
    | (?P<value>\{{\{{{_INSIDE}\}}\}} | \$\{{[\w.]+\}})
    | \{{%{_INSIDE}%\}} | \{{\#\s{_INSIDE}\#\}}""",
    re.VERBOSE,
)
_CONTROL = re.compile(r"\{\{[-~ ]*(?:[#/!^]|(?:else|end|if|range|with)\b)")


def has_templates(text: str) -> bool:
    return "{" in text and bool(_TEMPLATE.search(text))


def without_templates(source: str) -> Prose:
    prose, position = Prose(source), 0
    for match in _TEMPLATE.finditer(source):
        prose.add_literal(position, match.start())
        if match["block"]:
            prose.add_locked(f"{NOUN}.")
        elif match["value"] and not _CONTROL.match(match[0]):
            prose.add_locked(stand_in(source, match.start()))
        position = match.end()
    prose.add_literal(position, len(source))
    return prose
