# @package _global_
# A low-rank adapter, trained on episodes about several people: the recipe of `parity adapt` for a chat model.
defaults:
  - override /tokenizer: orig

max_tokens: 290000

regime:
  name: lora
  learning_rate: 2.5e-3
  weight_decay: 0.3 # so that the adapter forgets the noise of early updates
  output_learning_rate: 3.0e-5 # of new, untied output rows, with ptp or ptp-b
  examples: episodes
  family_loss: 1.0 # weight of choosing the right pronoun
  batch_size: 1 # packs of about 400 tokens. Many small updates learn fastest; raise it for several devices
  micro_batch_size: 1
  validations: 1
  validation_examples: 3

  # docs/assistants.md has the results of these defaults.
  lora:
    rank: 16 # of the adapter, which is on every linear layer above the frozen blocks
    frozen_blocks: 0.34 # the lowest ones, as a share
    teacher: 2.0 # weight of keeping what the base model expects, but for which pronoun. With 0, replies are garbled
    ordinary_teacher: 48.0 # the same on ordinary text. It grows to this during the run
    borrowing: 7.0 # weight of saying no neopronoun for someone whose own were not given
    drills: 0.28 # share of the budget, at the start, that is only short plain texts
    chats: 0.48 # share of the later episodes that are in the model's chat template
    long: 0.18 # share of them that are paragraphs, which articles need. With 0, LitBank and GUM are not downloaded
    ordinary_words: 44 # of ordinary text in a pack, on average
    most_people: 4 # in an episode
    made_up: 0.2 # how often a made-up family is tried for a person. With 0, unfamiliar families are seldom followed
    own_replies: 160 # requests that the base model answers, to supply the assistant's turns. With 0, replies borrow more
    casts: 2 # how often an episode is used, each time with other pronouns
