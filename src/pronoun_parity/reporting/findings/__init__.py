"""What `parity check` prints and writes: findings for people and for programs, and what they add up to."""
