# `parity embed`. The settings of word2vec and of debiasing are in params.yaml.
defaults:
  - params
  - corpus: embedded
  - _self_

# original, neutral (they and neutral role nouns), pronouns or nouns (one of those alone),
# swap (he and she, and gendered words, exchanged), swap-half (in half of the documents), or debiased.
variant: original

paths:
  data: data
  outputs: outputs

tracking:
  experiment: pronoun-parity

hydra:
  job:
    chdir: false
