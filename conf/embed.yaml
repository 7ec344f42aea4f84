# `parity embed`. The settings of word2vec and of debiasing are in params.yaml.
defaults:
  - params
  - corpus: embedded
  - _self_

# original, neutral (they and neutral role nouns), pronouns or nouns (one of those alone),
# generic (role nouns, and he or she only where no one in particular is meant),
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
