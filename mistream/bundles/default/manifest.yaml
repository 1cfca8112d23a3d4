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
    weights: {ADP: 1.359, ADW: 1.214, AF: 1.146, CO: 1.209, DI: 1.289, EC: 1.361, FA: 1.0, FI: 1.159, GI: 1.069, QUC: 1.028,
      QUO: 1.007, RCP: 1.756, RCW: 1.419, REC: 1.032, RES: 1.037, RF: 1.638, ST: 1.151, SU: 1.204, WA: 1.312, question: 1.0,
      reflection: 1.051, input: 1.595, other: 1.021, C+: 1.335, C-: 1.613, FN: 1.0, O+: 1.206, O-: 1.246, R+: 1.154, R-: 1.186,
      TS+: 1.465, TS-: 1.644, change: 1.543, sustain: 2.339, neutral: 1.0}
    seeking_threshold: 0.7
    temperature: 1.578
    facilitates_alone: true
  empathy: {graph: empathy, prior_weight: 3, settled_weight: 8}
  humor: {graph: humor, threshold: 0.23434}
files: {empathy.onnx: fff6f3f6849aff311819e90c462084c3a693be640fd2fb0d2b90cd007b76033f, encoder.float.onnx: 7ddc6ac3e44537d40d65d7cd4e8e64a68f61a248079170b182bf38aff5895970,
  encoder.half.onnx: 80e4a75e03f5e60c0b9cb5b2650d26815659986754e1dfc82604f4c736532f88, encoder.int8.onnx: 91dc5c91be6d3d6f5cc4fb9a5ffb75fc60f71b5e0fe09d1be15c76eeb9fdef6b,
  encoder.weights: 6c10a08895cbc2b0305c481dbf5303e80d5f861b65c5d2489d8b0543fc2af61b, humor.onnx: 8ec7c04407876ed1bcabe962a7741c3dc79a1a368ae733be6ac01984059ad064,
  tagger.onnx: fdc6a2e4c331fea4dbc6eac88436b4dbcb398117c2d6adce14b81939b6194428, tokenizer.json: a4afc86a6cfaedceb892fdefad7ddeee02511e9c1816a7e7165da13a0a868e92}
formerly: [default@b96ce4d9]
