"""What `pronoun_parity` exports, and the commands call."""
