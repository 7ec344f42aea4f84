"""What a section is made of: paragraphs, tables and figures."""

from collections.abc import Sequence
from dataclasses import dataclass

from pronoun_parity.reporting.table import Table


@dataclass(frozen=True)
class Figure:
    title: str
    svg: bytes
    png: bytes


Block = str | Table | Figure


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
