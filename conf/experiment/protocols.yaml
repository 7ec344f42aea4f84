# @package _global_
# Does the first paper's gap between `ptp` and `orig` come from scoring? Short cells on dense text, each scored both ways.
defaults:
  - paper-small

grid:
  - tokenizer=orig regime=none evaluation.protocol=paper,last-token
  - tokenizer=orig,ptp,ptp-b regime=lexical seed=0,1,2 evaluation.protocol=paper,last-token
  # The paper's single rate.
  - >-
    tokenizer=orig,ptp regime=lexical evaluation.protocol=paper,last-token regime.output_learning_rate=null
    regime.pronoun_learning_rate=null regime.pronoun_output_learning_rate=null

data:
  density: 0.07
max_tokens: 204800 # 200 updates
regime:
  batch_size: 4
  micro_batch_size: 4
  validations: 1
  validation_examples: 16
evaluation:
  measures: consistency,case_agreement,perplexity
  ordinary_tokens: 4000
