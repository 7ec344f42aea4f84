"""The parts of the `rows` regime."""
