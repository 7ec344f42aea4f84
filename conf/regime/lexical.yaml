# The input and output embedding matrices.
defaults: [_windows@_here_, _self_]

name: lexical
learning_rate: 1e-3
