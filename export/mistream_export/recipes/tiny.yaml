# Goes through every stage of training in about a minute. Its model is of no use.
name: tiny
conversations: 6
encoder: {layers: [0]}
training: {steps: 12, lanes: 4, turns: 3, laughter_windows: 1, checkpoint_every: 4}
narrowed: 1408
humor: {steps: 10, least_flags: 5}
teachers:
  - name: tiny-teacher
    encoder: {layers: [0], quantized: false, context_tokens: 16}
    training: {steps: 4, lanes: 2, turns: 2, laughter_windows: 0}
