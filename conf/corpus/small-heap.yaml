name: small-heap
source: small-heap
field: text
