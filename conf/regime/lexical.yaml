# The input and output embedding matrices.
defaults: [_windows@_here_, _self_]

name: lexical
learning_rate: ${for_batch:1e-3,${.batch_size}}
