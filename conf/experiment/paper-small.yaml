# @package _global_
# The first paper's headline cells on Pythia-70m, at a size for a CPU. The rates are our defaults.
defaults:
  - override /model: pythia-70m
  - override /corpus: wikibio
  - override /split: "50"
  - override /benchmark: paper

# With -m. A model, tokenizer, regime or split on the command line filters these.
grid:
  - tokenizer=orig regime=none
  - tokenizer=orig,ptp,ptp-b regime=lexical
  - tokenizer=orig,ptp regime=full
  - tokenizer=orig,ptp regime=lexical seed=1

max_tokens: 1007616 # 492 updates
regime:
  batch_size: 8
  micro_batch_size: 8
  validations: 6
  validation_examples: 96
training:
  patience: 100 # never stops early. The weights with the lowest validation loss are scored
evaluation:
  protocol: paper
  names: 10
  generations: 8
