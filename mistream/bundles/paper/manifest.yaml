format: 1
name: paper
terms: 'Non-commercial use only (CC BY-NC-SA 3.0): the weights inherit the terms of Switchboard''s dialog acts. The other
  corpora state no terms. NOTICES.txt has the licences of the lexicon''s sources.'
trained_on: [annomi, automisc, casaa, hlqc, mibot, swda]
graphs:
  encoder: {cpu: encoder.onnx, cuda: encoder.onnx}
  tagger: {cpu: tagger.onnx}
  empathy: {cpu: empathy.onnx}
  humor: {cpu: humor.onnx}
analyzers:
  encoder: {graph: encoder, tokenizer: tokenizer.json, piece_tokens: 1000000000, lexicon: lexicon.npz}
  misc:
    graph: tagger
    codes: [ADP, ADW, AF, CO, DI, EC, FA, FI, GI, QUC, QUO, RCP, RCW, REC, RES, RF, ST, SU, WA, C+, C-, FN, O+, O-, R+,
      R-, TS+, TS-]
    categories: [question, reflection, input, other, change, sustain, neutral]
    weights: {}
    seeking_threshold: 1
  empathy: {graph: empathy, prior_weight: 0, settled_weight: 20}
  humor: {graph: humor, threshold: 0.06699}
files: {NOTICES.txt: c17a5d065ee8309d526b2b2ad613e99fddc9efe94d3dc4d01fb4524707caaf15, empathy.onnx: 71aa6091026b86fc19e9e3e405b1dd1dd26a41f69832fa5135e5edf49112c0cf,
  encoder.onnx: 87f3eae7bd3d4140e82f88c9afb60ef838fb18e09aab7a3ca9a72085aa53a386, humor.onnx: 6cb9864bf9c577b471c9ce54074a3985f01cf8148192ecc3f5ce524342cf4f8e,
  lexicon.npz: 3818c34705a4629c298a7d2d4e7aaebfeb9e58815bba8f715b2f1c0f23a21e46, tagger.onnx: 6b2d92f824c5c4f9c3059a6fb83d4d969389b3c29eb5b93a719db816da0bdd94,
  tokenizer.json: 6fd7f13323f2334769c3b56d0df475549fd1ace9ca4f07dbe956593c640a466e}
