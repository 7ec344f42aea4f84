# What the paper's two regimes share. experiment=paper has the paper's values for those that suit a short run.
# for_batch takes a rate for the paper's 256 windows an update, and scales it by the root of the batch's share of that.
examples: windows
declarations: 0.0
family_loss: 0.0
# In Pythia-70m, one Adam step of 1e-3 on an output row moves a logit by 11 nats.
output_learning_rate: ${for_batch:8e-6,${.batch_size}}
# The rows that spell the new pronouns have far to go, and few updates in which to do it.
pronoun_learning_rate: ${for_batch:4e-2,${.batch_size}}
pronoun_output_learning_rate: ${for_batch:2e-3,${.batch_size}}
centre_new_rows: true
batch_size: 4
micro_batch_size: 4
validations: 4
validation_examples: 16
