# Survivors that change nothing that a user of the API could be misled by. The list is model-labelled.
# One that changes what a profile reads belongs here only if a real operator rightly does the same.
# `file`, `function`, `before` and `after` are as `make mutation` prints them; indentation does not matter.
[]
