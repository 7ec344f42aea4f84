name: gap
source: gap
field: Text
