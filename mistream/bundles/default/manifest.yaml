format: 1
name: default
terms: 'Non-commercial use only (CC BY-NC-SA 3.0): the weights inherit the terms of Switchboard''s dialog acts and of
  Welivita and Pu''s sentences. The other corpora state no terms.'
trained_on: [sentence-transformers/all-MiniLM-L6-v2, annomi, automisc, casaa, frames, hlqc, mibot, swda, welivita, written]
graphs:
  encoder:
    cpu: encoder.int8.onnx
    cuda: encoder.float.onnx
    half: encoder.half.onnx
    buckets: [16, 32, 64, 128]
  tagger: {cpu: tagger.onnx}
  empathy: {cpu: empathy.onnx}
  humor: {cpu: humor.onnx}
analyzers:
  encoder: {graph: encoder, tokenizer: tokenizer.json, piece_tokens: 128}
  misc:
    graph: tagger
    codes: [ADP, ADW, AF, CO, DI, EC, FA, FI, GI, QUC, QUO, RCP, RCW, REC, RES, RF, ST, SU, WA, C+, C-, FN, O+, O-, R+,
      R-, TS+, TS-]
    categories: [question, reflection, input, other, change, sustain, neutral]
    weights: {ADP: 1.349, ADW: 1.205, AF: 1.138, CO: 1.2, DI: 1.28, EC: 1.351, FA: 1.043, FI: 1.042, GI: 1.061, QUC: 1.021,
      QUO: 1.0, RCP: 1.744, RCW: 1.409, REC: 1.025, RES: 1.03, RF: 1.627, ST: 1.143, SU: 1.195, WA: 1.303, question: 1.0,
      reflection: 1.051, input: 1.595, other: 1.021, C+: 1.335, C-: 1.613, FN: 1.0, O+: 1.206, O-: 1.246, R+: 1.154, R-: 1.186,
      TS+: 1.465, TS-: 1.644, change: 1.543, sustain: 2.339, neutral: 1.0}
    seeking_threshold: 0.7
    facilitates_alone: true
    temperature: 1.297
  empathy: {graph: empathy, prior_weight: 3, settled_weight: 8}
  humor: {graph: humor, threshold: 0.26039}
files: {empathy.onnx: 23149a4b78cc0d40d4ff52b0159b255a8449848e8f65e9056479c4a9a6c7e6f5, encoder.float.onnx: 034c82197294ef7d2a66b546cf5b6e134aac684c402fa66042133b3043a18d03,
  encoder.half.onnx: 5d2f1c26d9799ac044ab840a50504259c46747b4029d260b8675e43b41b75d5a, encoder.int8.onnx: a8ff7c80a1f9bbb212e48941e576fd8f17de1b49a6b3c3c74e6571e1ae2c7b7e,
  encoder.weights: 6faff107b3d0dc59423c01981b9e4f7f7443e0bb7b2806122d8431c9a1f5b366, humor.onnx: 7b63a9c42960da8569eeaf67f0745106d63730e1b916900a44c1c8bb0866de22,
  tagger.onnx: 21de90371692f4194bad0b392fa406c694a0619ad6860d45906d4de9cc16bbd7, tokenizer.json: a4afc86a6cfaedceb892fdefad7ddeee02511e9c1816a7e7165da13a0a868e92}
succeeds: [default@b96ce4d9, default@e43382b5]
