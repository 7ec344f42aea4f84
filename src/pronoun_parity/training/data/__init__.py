"""What a model is trained on: windows, passages or episodes."""
