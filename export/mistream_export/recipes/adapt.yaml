# Adapts a model to your own coded data, gently: mistream train adapt coded.csv
kind: adapt
name: adapted
base: default
passes: 4
teacher_share: 0.3  # of each target, what the base model's own opinion keeps
training: {steps: 3000, lanes: 8, turns: 6, laughter_windows: 0, learning_rate: 5.0e-5, head_learning_rate: 3.0e-4}
humor: {steps: 1000, learning_rate: 3.0e-4}
