# What the paper's two regimes share. The batch suits a small machine; experiment=paper has the paper's.
examples: windows
declarations: 0.0
family_loss: 0.0
batch_size: 4
micro_batch_size: 4
validations: 2
validation_examples: 16
