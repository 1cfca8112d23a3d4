# Goes through every stage of the papers' systems quickly. Its model is of no use.
kind: paper
name: paper-tiny
conversations: 24
vectors: {epochs: 1}
empathy: {width: 12, epochs: 2, folds: 2}
humor: {epochs: 1, plain_blocks: 1}
humor_folds: 2
sweep_folds: 2
least_flags: 5
