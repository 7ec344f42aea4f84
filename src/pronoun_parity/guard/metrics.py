"""What the guard counts, for Prometheus. No label holds anything that a caller wrote."""

import logging
from enum import StrEnum

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

log = logging.getLogger("pronoun_parity.guard")


class Reason(StrEnum):
    """Why some of a reply's prose was not checked."""

    LATE = "late"
    FAILED = "failed"
    UNREADABLE = "unreadable"
    HISTORY = "history"
    ROUTE = "route"


EXPLANATIONS = {
    Reason.LATE: "the check took longer than the time limit",
    Reason.FAILED: "the checker failed",
    Reason.UNREADABLE: "the request or a part of the reply has a shape that the guard does not know",
    Reason.HISTORY: "the earlier turns are on the server, and the guard has not seen them or has forgotten them",
    Reason.ROUTE: "its route is not guarded",
}


class Metrics:
    def __init__(self, registry: CollectorRegistry | None = None) -> None:
        self.registry = registry = registry or CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"parity_guard_{name}", meaning, labels, registry=registry)

        self.requests = counter("requests", "Requests, by how they ended.", "outcome")
        self.reminders = counter("reminders", "Requests that were given the reminder.")
        self.retries = counter("retries", "Requests that were asked again, by the reply that was used.", "used")
        self.findings = counter("findings", "Findings in replies.", "rule", "action")
        self._unchecked = counter("unchecked", "Replies of which some prose was not checked.", "reason")
        self.shortened = counter("shortened_histories", "Conversations of whose oldest turns only a part was read.")
        self.open_requests = Gauge("parity_guard_open_requests", "Requests under way.", registry=registry)
        self.check_seconds = Histogram("parity_guard_check_seconds", "The time of one check.", registry=registry)
        for reason in Reason:  # an alert needs the zero from which they rise
            self._unchecked.labels(reason)

    @property
    def unchecked(self) -> int:
        value = self.registry.get_sample_value
        return int(sum(value("parity_guard_unchecked_total", {"reason": reason}) or 0 for reason in Reason))

    def count_unchecked(self, reason: Reason) -> None:
        self._unchecked.labels(reason).inc()
        log.warning("A reply was not checked (%s): %s.", reason, EXPLANATIONS[reason])
