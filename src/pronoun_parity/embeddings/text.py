"""Text as word2vec takes it: lower-cased tokens."""

import re
import unicodedata

# Raw text and Penn Treebank tokens spell these differently.
_SPELLINGS = {"’": "'", "‘": "'", "“": '"', "”": '"', "``": '"', "''": '"', "n't": " n't", "cannot": "can not"}
_SPELLINGS |= {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}"}
_CLITIC = r"(?:s|re|ve|ll|d|m)\b"
_TOKEN = re.compile(rf"\d+(?:[.,]\d+)+|\w+(?:-\w+|'(?!{_CLITIC})\w+)*|'{_CLITIC}|[^\w\s\x00-\x1f]")


def tokens(text: str) -> list[str]:
    """Return the text's lower-cased tokens. "She isn't (yet)." and "She is n't -LRB- yet -RRB- ." give the same."""
    text = unicodedata.normalize("NFC", text).lower()
    for old, new in _SPELLINGS.items():
        text = text.replace(old, new)
    return _TOKEN.findall(text)
