# The second paper's corpus as its authors rewrote it. Train on it as it is, with variant=original.
name: small-heap-250m-neutral
source: small-heap-250m-neutral
field: text
