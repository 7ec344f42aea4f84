# All weights.
defaults: [_windows@_here_, _self_]

name: full
learning_rate: ${for_batch:1e-4,${.batch_size}}
