# @package _global_
# The settings of Ovalle et al. They need GPUs.
defaults:
  - override /corpus: wikibio
  - override /benchmark: paper

# With -m: Tables 7 and 8, and their base rows. A model, tokenizer, regime or split on the command line filters them.
grid:
  - model=pythia-70m,pythia-160m,pythia-410m,pythia-1.4b tokenizer=orig regime=none
  - model=pythia-70m tokenizer=orig,ptp,ptp-b regime=full,lexical split=10,20,30,40,50
  - model=pythia-160m,pythia-410m,pythia-1.4b tokenizer=orig,ptp,ptp-b regime=full,lexical split=10

max_tokens: null
regime:
  output_learning_rate: null
  pronoun_learning_rate: null
  pronoun_output_learning_rate: null
  centre_new_rows: false
  batch_size: 256 # 128, with two accumulation steps
  micro_batch_size: 128
  validations: null # once an epoch
  validation_examples: null
training:
  epochs: 5
  patience: 2
  window: 256
evaluation:
  protocol: paper
  names: 480 # 65 templates × 3 families × 480 names = the paper's 93,600
