# The shipped model. recipe.py explains the fields and holds their defaults.
name: default
seed: 0
succeeds: [default@b96ce4d9, default@e43382b5]
encoder:
  pretrained: sentence-transformers/all-MiniLM-L6-v2
  layers: [0, 1, 2]
training:
  steps: 4000
  lanes: 12
  turns: 6
  corpus_weights: {annomi: 1.8, automisc: 1.5, frames: 0.9, mibot: 0.3, welivita: 0.5, written: 0.7}
narrowed: 768
finishing:
  steps: 1400
  lanes: 12
  turns: 6
  learning_rate: 6.0e-5
  head_learning_rate: 4.0e-4
  leaning_rate: 0.01
  caption_rate: 0.45
  word_dropout: 0.02
  corpus_weights: {annomi: 2, automisc: 1.5, frames: 1, mibot: 0.3, welivita: 0.5, written: 0.7}
teacher_share: 0.75
teachers:
  - name: teacher-roberta
    encoder:
      pretrained: FacebookAI/roberta-base
      layers: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]
      quantized: false
    training:
      steps: 1200
      lanes: 10
      turns: 4
      laughter_windows: 0
      learning_rate: 4.0e-5
      caption_rate: 0.05
      word_dropout: 0
      checkpoint_every: 100
      corpus_weights: {annomi: 1.5, automisc: 1.5, mibot: 0.4, welivita: 0.5, written: 0.8}
  - name: teacher-minilm
    encoder:
      pretrained: sentence-transformers/all-MiniLM-L12-v2
      layers: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]
      quantized: false
      context_tokens: 24
    training: &small
      steps: 760
      lanes: 10
      turns: 4
      laughter_windows: 0
      learning_rate: 1.0e-4
      leaning_rate: 0.01
      caption_rate: 0.05
      word_dropout: 0
      checkpoint_every: 100
      corpus_weights: {annomi: 2, automisc: 2, frames: 0.2, mibot: 0.3, welivita: 0.5, written: 0.5}
  - name: teacher-e5
    seed: 1
    encoder:
      pretrained: intfloat/e5-small-v2
      layers: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]
      quantized: false
    training: {<<: *small, steps: 1200}
