# The special tokens that the first paper prints, with the rows of `ptp`. It harms ordinary words: for experiments only.
name: ptp-printed
