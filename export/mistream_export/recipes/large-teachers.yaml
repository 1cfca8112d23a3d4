# The default model's design under four large teachers. It needs a GPU, and has not been run.
name: large-teachers
seed: 0
encoder:
  pretrained: sentence-transformers/all-MiniLM-L6-v2
  layers: [0, 1, 2]
training:
  steps: 5000
  lanes: 12
  turns: 6
  leaning_rate: 0.01
  corpus_weights: {annomi: 1.8, automisc: 2, frames: 0.9, mibot: 0.3, welivita: 0.5, written: 0.7}
narrowed: 768
finishing:
  steps: 600
  lanes: 12
  turns: 6
  learning_rate: 5.0e-5
  head_learning_rate: 8.0e-4
  leaning_rate: 0.02
  caption_rate: 0.45
  word_dropout: 0.02
  corpus_weights: {annomi: 2.2, automisc: 2.5, frames: 1, mibot: 0.3, welivita: 0.5, written: 0.5}
teachers:
  - &teacher
    name: teacher-0
    encoder:
      pretrained: FacebookAI/roberta-large
      layers: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23]
      frozen_layers: 4
      quantized: false
      context_tokens: 64
    training:
      steps: 1200
      lanes: 16
      turns: 4
      laughter_windows: 0
      learning_rate: 2.5e-5
      leaning_rate: 0.01
      caption_rate: 0.05
      word_dropout: 0
      corpus_weights: {annomi: 1.5, automisc: 1.5, frames: 0.5, mibot: 0.4, welivita: 0.6, written: 0.8}
  - {<<: *teacher, name: teacher-1, seed: 1}
  - {<<: *teacher, name: teacher-2, seed: 2}
  - {<<: *teacher, name: teacher-3, seed: 3}
