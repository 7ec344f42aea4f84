# `parity train-resolver`. These settings made the weights that ship.
encoder: null # a folder with roberta-base. null: the hub's, at the pinned revision

shape:
  layers: 10 # of the encoder's 12
  adapted_layers: 6
  rank: 16
  width: 128

training:
  seed: 0
  tokens: # from each source
    litbank: 340000
    gum: 80000
    gap: 470000
    biographies: 130000
    written: 180000
  validation_tokens: 2000
  window: 256
  batch_tokens: 900
  they: 0.3 # the chance that a person is called they in a pass
  renamed: 0.0 # the chance that a text's people get other names in a pass
  rate: 0.0008
  names_alone: 650 # updates in which a pronoun must link to a name in sight. After them a description will do
  accelerator: auto
  precision: 32-true

# Goes on from those weights, with these settings in place of theirs. null: one stage only
second_stage:
  seed: 1
  tokens:
    litbank: 170000
    gum: 45000
    gap: 230000
    biographies: 50000
    written: 25000
    more_written: 230000
  validation_tokens: 1500
  renamed: 0.6
  rate: 0.0006
  names_alone: 0
  precision: bf16-mixed # choose 32-true on a CPU without avx512_bf16

paths:
  data: data

tracking:
  experiment: pronoun-parity-resolver

hydra:
  job:
    chdir: false
