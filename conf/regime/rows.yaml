# @package _global_
# Only the pronouns' own rows: the recipe of `parity adapt` for a base model, with its tokenizer and its budget.
defaults:
  - override /tokenizer: ptp-b

max_tokens: 160000

regime:
  name: rows
  learning_rate: 6.0e-3
  examples: passages
  declarations: 0.7 # share of passages about one person that start with one
  family_loss: 1.5 # weight of choosing the right pronoun
  written: 0.5 # share made of our own sentences; the rest come from the corpus
  two_people: 0.45 # share with a second person
  silent: 0.15 # share in which nothing shows the pronouns first
  batch_size: 16
  micro_batch_size: 8
  validations: 2
  validation_examples: 128

  # docs/adapting.md has the results of these defaults.
  rows:
    familiar: true # train the rows of he, she and they too
    whiten: true # move output rows in coordinates where hidden states have unit variance
    shared: true # give each family an offset that all its rows share
    anchor: 30.0 # weight of keeping the output rows' behaviour on ordinary text
    teacher: 4.0 # weight of keeping what the base model expects in a passage, but for which pronoun
    strays: 60.0 # weight against a neopronoun that the text has not shown, and a slash after a pronoun
    anchor_tokens: 20000 # of ordinary text, for the anchor
    input_gain: 35.0 # an input row's step, in typical entries for each unit of learning rate
    common_frequency: 1.5e-4 # input rows of tokens more frequent than this move less
