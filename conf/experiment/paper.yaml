# @package _global_
# The settings of Ovalle et al. They need GPUs.
defaults:
  - override /corpus: wikibio
  - override /benchmark: paper

max_tokens: null
regime:
  output_learning_rate: null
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
