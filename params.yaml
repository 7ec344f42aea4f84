# The values to edit. `dvc repro` reruns what depends on a change, and `parity train` takes them as defaults.
pronouns: xe
seed: 0 # of training
max_tokens: 40000 # the training budget; null: all epochs. `rows` has its own in conf/regime/rows.yaml

data:
  seed: 0 # of the division into parts, and of which documents are rewritten
  density: 0.0 # keep only paragraphs in which at least this share of the words are he or she pronouns

training:
  epochs: 5
  patience: 2
  window: 256
  weight_decay: 0.0

evaluation:
  protocol: default # or paper, or last-token
  pool: null # null: he, she, they and `pronouns`
  measures: all
  names: 2
  generations: 16
  ordinary_text: null # null: film reviews that gensim ships
  ordinary_tokens: 20000
  chat: false
  distractors: "0,1,2,3,4,5" # for RUFF
  items: null # of RUFF, for each number of distractors. null: all 2,160
  seed: 0
  reply_tokens: 256 # the room for a free reply
  system_prompt: null # a file, whose text opens every conversation
  precision: full # or bf16-mixed: faster, and a few close choices change

# For a model that is a server's URL.
server:
  served_model: null # null: the only one that it lists
  concurrency: 8
  timeout: 120 # seconds

# A killed run goes on from the last state that it saved.
resume:
  seconds: 60 # between saves, or longer if saving would take over a twentieth of the time
  updates: null # a number: save after every so many updates instead

fraction: 1.0 # `parity embed`: the share of the documents that a variant rewrites

# `parity embed`: gensim's defaults, but for the paper's 300 dimensions.
word2vec:
  dimensions: 300
  window: 5
  min_count: 5
  epochs: 5
  negative: 5
  sample: 0.001
  workers: null # null: all cores. Only 1 gives the same vectors every time

debias:
  lists: builtin # or published: those of Bolukbasi et al.

# What dvc.yaml chooses from the groups in conf/.
pipeline:
  model: pythia-70m
  corpus: embedded
  density: 0.04 # data.density, for the cells that have a split
  split: 50 # one of `splits`
  splits: [50]
  max_tokens: 150000 # for each of those cells
  benchmark: builtin-test
  protocol: paper # in place of evaluation.protocol
  trainer: auto
  vector_corpus: embedded
  vector_seeds: "0,1,2"
