# Whole tokens for the pronouns, with rows drawn from N(0, 0.02²).
name: ptp
