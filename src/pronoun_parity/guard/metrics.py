"""What the guard counts, for Prometheus. No label holds anything that a caller wrote."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

REASONS = ("late", "failed", "unreadable")


class Metrics:
    def __init__(self, registry: CollectorRegistry | None = None) -> None:
        self.registry = registry = registry or CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"parity_guard_{name}", meaning, labels, registry=registry)

        self.requests = counter("requests", "Requests, by how they ended.", "outcome")
        self.reminders = counter("reminders", "Requests that were given the reminder.")
        self.findings = counter("findings", "Findings in replies.", "rule", "action")
        self.unchecked = counter("unchecked", "Replies that went on without a check, from some point.", "reason")
        self.shortened = counter("shortened_histories", "Conversations of which the oldest turns were not read.")
        self.open_requests = Gauge("parity_guard_open_requests", "Requests under way.", registry=registry)
        self.check_seconds = Histogram("parity_guard_check_seconds", "The time of one check.", registry=registry)
        for reason in REASONS:  # an alert needs the zero from which they rise
            self.unchecked.labels(reason)
