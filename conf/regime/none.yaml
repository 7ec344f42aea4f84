# The base model, not trained.
name: none
