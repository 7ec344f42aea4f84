# `parity train-resolver`. docs/resolver.md says how the weights that ship were made with these settings.
encoder: null # a folder with roberta-base. null: the hub's, at the pinned revision

shape:
  layers: 10 # of the encoder's 12
  adapted_layers: 6
  rank: 16
  width: 128

training:
  seed: 0
  start: shipped # the weights to go on from, or a file of them. null: none, which needs several times the tokens
  tokens: # from each source
    written: 2067000
    declarations: 688000
    passages: 73000
    litbank: 648000
    gum: 61000
    gap: 315000
    biographies: 0
  validation_tokens: 6000
  batch_tokens: 1100
  rate: 0.0006
  dropout: 0.0
  workers: 0 # processes that draw the batches
  accelerator: auto
  precision: 16-mixed # on a GPU. A CPU trains in float32, with the frozen layers in 8 bits

linker:
  shape: {} # what differs from `shape`
  share_of_tokens: # factors on `training.tokens`
    written: 0.747
    passages: 0
    litbank: 0.559
    gum: 0.967

asker:
  shape: {}
  share_of_tokens:
    declarations: 0
    gap: 0.603

calibration:
  variants: 2 # pairs of a right and a wrong variant of each held-out text
  most_changed: 0.017 # of the right ones, which were written to tempt and have new names

paths:
  data: data

tracking:
  experiment: pronoun-parity-resolver

hydra:
  job:
    chdir: false
