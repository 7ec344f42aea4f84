# The model's own tokenizer.
name: orig
