"""What the API returns. Each has plain `rows`, prints as the command's tables, and shows as a table in a notebook."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

from pronoun_parity.errors import ParityError
from pronoun_parity.reporting.audit_summary import audit_summary
from pronoun_parity.reporting.audits import audit_tables
from pronoun_parity.reporting.harms import FAILED
from pronoun_parity.reporting.results import CAUTION, before_and_after, one_model
from pronoun_parity.reporting.table import Table

_OF_ADAPTING = ("before", "training", "passed", "warnings", "other_changed_words")


@dataclass(frozen=True, repr=False)
class _Result:
    document: dict[str, Any]  # what `--json` prints

    @property
    def rows(self) -> list[dict[str, Any]]:
        return self.document["results"]

    def _summary(self) -> Iterator[str]:
        """Yield the paragraphs that come before the tables."""
        return iter(())

    def _tables(self) -> Iterator[Table]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "".join([*(f"{text}\n\n" for text in self._summary()), *(table.text() for table in self._tables())])

    def _repr_html_(self) -> str:
        summary = "".join(f'<p style="white-space: pre-line">{escape(text)}</p>' for text in self._summary())
        return summary + "".join(table.html() for table in self._tables()) + f"<p>{CAUTION}</p>"


@dataclass(frozen=True, repr=False)
class EvaluationResult(_Result):
    @property
    def failures(self) -> list[dict[str, Any]]:
        """Return the broken limits and the falls from the baseline, each with `name`, `value` and `wanted`."""
        return self.document.get("failures", [])

    @property
    def passed(self) -> bool:
        return not self.failures

    def value(self, metric: str, family: str | None = None, **labels: Any) -> float | None:
        """Return the value of the first row with these labels. It is over all cases unless `case` is among them."""
        wanted = {"metric": metric, "family": family, "case": None, **labels}
        for row in self.rows:
            if wanted.items() <= row.items():
                return row["value"]
        raise ParityError(f"No row has {wanted}. `rows` lists what was measured.")

    def _tables(self) -> Iterator[Table]:
        return one_model(self.document)


@dataclass(frozen=True, repr=False)
class AdaptResult(_Result):
    """The result of adapting a model. Its `rows` are those of the adapted model."""

    folder: Path

    @property
    def passed(self) -> bool:
        """Whether no measure is worse than the base model's beyond noise."""
        return self.document["passed"]

    @property
    def warnings(self) -> list[str]:
        """Return a sentence for each measure that got worse or fell short."""
        return self.document["warnings"]

    @property
    def before(self) -> EvaluationResult:
        return EvaluationResult(self.document["before"])

    @property
    def after(self) -> EvaluationResult:
        return EvaluationResult({key: value for key, value in self.document.items() if key not in _OF_ADAPTING})

    def _summary(self) -> Iterator[str]:
        if not self.passed:
            yield f"Failed: {FAILED}"

    def _tables(self) -> Iterator[Table]:
        return before_and_after(self.document["before"], self.document)


class AuditResult(_Result):
    def _summary(self) -> Iterator[str]:
        return audit_summary(self.document)

    def _tables(self) -> Iterator[Table]:
        return audit_tables(self.document)
