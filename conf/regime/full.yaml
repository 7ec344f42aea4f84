# All weights.
defaults: [_windows@_here_, _self_]

name: full
learning_rate: 1e-4
