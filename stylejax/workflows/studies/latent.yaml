# Zhu et al. 2021. docs/studies.md describes the keys.
title: Disentangled latent variables (Zhu et al. 2021)
protocol: latent
runs:
  latent: {name: Disentangled latent}
  s2s: {name: S2S, set: {method: s2s}}
  s2s-lm: {name: S2S+LM, set: {method: s2s-lm}}
  stylefusion:
    name: StyleFusion
    set: {method: stylefusion}
    strengths: [0, 0.25, 0.5, 0.75, 1.5, 2]
  # The ablations take one sample. The first two only decode in another way, and train nothing.
  latent-one-sample: &ablation
    name: Full model
    set: {decode.candidates: 1}
    tables: [ablation]
    strengths: [0]
  stylefusion-one-sample:
    <<: *ablation
    name: No disentangling
    set: {decode.candidates: 1, method: stylefusion}
  latent-no-fusion:
    <<: *ablation
    name: No fusion loss
    set: {decode.candidates: 1, loss.fuse.weight: 0}
  latent-no-smoothness:
    <<: *ablation
    name: No smoothness loss
    set: {decode.candidates: 1, loss.smooth_conv.weight: 0, loss.smooth_style.weight: 0}
sizes:
  tiny:
    config: quickstart
    judges:
      bert: {judge.pretrained: sentence-transformers/all-MiniLM-L6-v2, judge.epochs: 2}
    runs:
      stylefusion: {set: {decode.radius: 8}}
  small:
    config: latent-small
    judges:
      # BERT-base would take hours of a CPU to read this study's replies.
      bert:
        judge.pretrained: sentence-transformers/all-MiniLM-L6-v2
        judge.examples: 1000000
        judge.length: 32
        judge.batch_size: 64
        judge.learning_rate: 2e-4
      relevance: {judge.kind: relevance}
    runs:
      latent:
        set: {decode.candidates: 10}
        seeds: [0, 1, 2]
        strengths: [0, 0.25, 0.5, 0.75]
        choose:
          # This is the paper's decoding. Its radius is 3, and null scales that to the width.
          - decode.radius: [null, 3]
            decode.strength: [0.25, 0.5, 0.75]
            decode.min_length: [1]
            decode.no_repeat_ngram: [0]
          # This has the preset's rules against short and repeating replies.
          - {decode.radius: [null, 2.2, 3], decode.strength: [0.25, 0.5, 0.75]}
      s2s:
        choose: [{decode.strategy: [greedy, beam]}]
      s2s-lm:
        choose: [{decode.strategy: [greedy, beam], decode.strength: [0.25, 0.5, 0.75]}]
      stylefusion:
        set: {decode.candidates: 10}
        seeds: [0, 1, 2]
        strengths: [0, 0.5, 1.5]
        choose:
          - {decode.radius: [2, 4, 6, 8, 12], decode.min_length: [1], decode.no_repeat_ngram: [0]}
          - {decode.radius: [2, 4, 6, 8, 12]}
  paper:
    config: latent-paper
    judges:
      bert: {judge.examples: 1000000, judge.epochs: 3, judge.learning_rate: 2e-5}
      relevance: {judge.kind: relevance, data.keep_overlap: false}
