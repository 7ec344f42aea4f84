# Whole tokens for the pronouns, with the mean of the he and she rows of each case.
name: ptp-b
