"""Lets the user choose among a document's fixes in a terminal."""

from pronoun_parity.checking.files.verdicts import Verdict
from pronoun_parity.documents.locations import Locator
from pronoun_parity.documents.parts import Document
from pronoun_parity.rewriting.files.asking import Answer, Asker
from pronoun_parity.rewriting.groups import in_order
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.markup.anchors import with_links_kept


def choose(asker: Asker, document: Document, verdict: Verdict, locator: Locator) -> None:
    """Ask about each fix and suggestion, and put the chosen ones in the verdict."""
    chosen: list[list[tuple[Edit, ...]]] = [[] for _ in document.parts]
    for part, finding in verdict.found:
        if finding.fix:
            is_sure = bool(verdict.edits) and finding.is_fixed_by(verdict.edits[part])
            place = "{}:{}:{}".format(*locator.locate(document.record, part, finding.start))
            heading = f"{place}: {finding.explanation} Confidence {finding.confidence:.2f}."
            answer = asker.ask(heading, document.parts[part].text, document.markup, finding.fix.edits, is_sure=is_sure)
            if answer == Answer.YES or (answer == Answer.ALL and is_sure):
                chosen[part].append(finding.fix.edits)
    pairs = zip(document.parts, chosen, strict=True)
    verdict.take([with_links_kept(part.text, in_order(groups), document.markup) for part, groups in pairs])
