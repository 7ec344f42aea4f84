name: embedded
source: embedded
field: text
