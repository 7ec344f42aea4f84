# @package _global_
# Where `ptp`'s new rows level off: they alone train, on three times the text of paper-small, with a finer curve.
defaults:
  - paper-small
  - override /tokenizer: ptp
  - override /regime: new_rows

grid: []

max_tokens: 3022848 # 1,476 updates
regime:
  validations: 12
