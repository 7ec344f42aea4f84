# @package _global_
# A low-rank adapter, trained on episodes about several people: the recipe of `parity adapt --regime lora`.
defaults:
  - override /tokenizer: orig

max_tokens: 400000

regime:
  name: lora
  learning_rate: 3.0e-3
  output_learning_rate: 3.0e-5 # of new, untied output rows, with ptp or ptp-b
  examples: episodes
  family_loss: 1.0 # weight of choosing the right pronoun
  batch_size: 1 # packs of about 400 tokens. Many small updates learn fastest; raise it for several devices
  micro_batch_size: 1
  validations: 1
  validation_examples: 3

  # docs/assistants.md says what each of these does.
  lora:
    rank: 16
    frozen_blocks: 0.34
    damping: true
    teacher: 2.0
    ordinary_teacher: 48.0
    pronoun_teacher: 0.5
    cases: 0.5
    borrowing: 1.5
    slashes: 1.0
    drills: 0.2
    chats: 0.6
    long: 0.1
    labelled: 0.75
    ordinary_words: 44
    most_people: 4
    made_up: 0.3
    own_replies: 160
    casts: 2
