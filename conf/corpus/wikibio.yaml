name: wikibio
source: wikibio
field: text
tokens: 98884352 # for --dry-run: the paper's 386,267 windows
