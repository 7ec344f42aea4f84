# @package _global_
# Only the pronouns' own rows: the recipe of `parity adapt`, with its tokenizer and its budget.
defaults:
  - override /tokenizer: ptp-b

max_tokens: 100000

regime:
  name: rows
  learning_rate: 6.0e-3
  examples: passages
  declarations: 0.6 # share of passages that start with one
  family_loss: 1.5 # weight of choosing the right pronoun
  written: 0.5 # share made of our own sentences; the rest come from the corpus
  two_people: 0.25 # share with a second person
  silent: 0.15 # share in which nothing shows the pronouns first
  batch_size: 16
  micro_batch_size: 8
  validations: 2
  validation_examples: 128

  # docs/adapting.md says what each of these does, and what it is worth.
  rows:
    familiar: true
    whiten: true
    shared: true
    anchor: 30.0
    teacher: 4.0
    strays: 60.0
    anchor_tokens: 20000
    input_gain: 35.0
    common_frequency: 1.5e-4
