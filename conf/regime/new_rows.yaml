# Only the rows that spell the new pronouns, with the loss and the pronouns' rates of `lexical`.
defaults: [_windows@_here_, _self_]

name: new_rows
