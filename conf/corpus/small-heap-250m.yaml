# The second paper's own corpus, of 250M tokens.
name: small-heap-250m
source: small-heap-250m
field: text
