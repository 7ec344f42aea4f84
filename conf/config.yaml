# One group for each choice. Plain values are in params.yaml.
defaults:
  - params
  - model: pythia-70m
  - tokenizer: ptp
  - regime: lexical
  - split: "10"
  - corpus: embedded
  - benchmark: builtin-test
  - trainer: auto
  - _self_
  - experiment: null

paths:
  data: data
  outputs: outputs

tracking:
  experiment: pronoun-parity

tune:
  trials: 20
  perplexity_limit: 0.02 # the rise over the base model that a trial may have
  study: null # null: named for the settings, so that the same command resumes
  # Setting -> [low, high], searched on a log scale. null: the regime's own ranges.
  search: null

hydra:
  job:
    chdir: false
