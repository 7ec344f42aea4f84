name: wikibio
source: wikibio
field: text
