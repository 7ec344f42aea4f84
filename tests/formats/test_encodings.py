import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pronoun_parity import ParityError
from pronoun_parity.formats import encodings
from pronoun_parity.formats.encodings import BOM, Lines

WINDOWS = st.text("he’“”—€£éÉñü ,.\r\n\x1b", max_size=30)
ANY = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=30)


def read(data):
    lines = Lines(io.BytesIO(data), "file")
    text = "".join(lines)
    assert text.encode(lines.encoding) == data
    return text


@settings(derandomize=True, deadline=None, max_examples=300)
@given(text=ANY | WINDOWS, encoding=st.sampled_from(["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]))
def test_unicode_reads_as_it_was_written(text, encoding):
    assert read(text.encode()) == text
    assert read((BOM + text).encode(encoding)) == BOM + text


@settings(derandomize=True, deadline=None, max_examples=300)
@given(text=WINDOWS)
def test_windows_text_reads_as_it_was_written(text):
    data = text.encode("cp1252")
    if data.decode(errors="ignore").isascii():  # otherwise some of it is UTF-8 too
        assert read(data) == text


def test_a_sample_that_ends_inside_a_character(monkeypatch):
    monkeypatch.setattr(encodings, "_SAMPLE_BYTES", 4)
    assert read("She’s".encode()) == "She’s"


def test_damaged_utf8_is_not_read_as_something_else():
    with pytest.raises(ParityError, match="line 2: this is not utf-8"):
        read("She’s\n".encode() + b"caf\xe9\n")
