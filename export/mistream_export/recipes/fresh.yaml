# Fits a model to your own coded data alone, on a pre-trained encoder: mistream train fresh coded.csv
kind: fresh
name: fresh
passes: 12
training: {steps: 3000, lanes: 8, turns: 6, laughter_windows: 0}
