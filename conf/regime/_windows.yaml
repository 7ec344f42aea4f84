# What the paper's two regimes share. experiment=paper has the paper's values for those that suit a short run.
examples: windows
declarations: 0.0
family_loss: 0.0
# In Pythia-70m, one Adam step of 1e-3 moves a logit by 11 nats. A short run never recovers from that.
output_learning_rate: 3e-5
centre_new_rows: true
batch_size: 4
micro_batch_size: 4
validations: 2
validation_examples: 16
