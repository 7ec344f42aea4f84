# The values to edit. `dvc repro` reruns what depends on a change, and `parity train` takes them as defaults.
pronouns: xe
seed: 0 # of training
max_tokens: 40000 # the training budget; null: all epochs. `rows` has its own in conf/regime/rows.yaml

data:
  seed: 0 # of the division into parts, and of which documents are rewritten

training:
  epochs: 5
  patience: 2
  window: 256
  weight_decay: 0.0

evaluation:
  protocol: default
  pool: null # null: he, she, they and `pronouns`
  measures: all
  names: 2
  generations: 16
  ordinary_text: null # null: film reviews that gensim ships
  ordinary_tokens: 20000
  chat: false
  seed: 0

# What dvc.yaml chooses from the groups in conf/.
pipeline:
  model: pythia-70m
  corpus: embedded
  split: 10 # one of `splits`
  splits: [10, 20, 30, 40, 50]
  benchmark: builtin-test
  trainer: auto
