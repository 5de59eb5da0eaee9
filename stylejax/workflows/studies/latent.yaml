# Zhu et al. 2021. workflows/reproduce.py describes the keys.
title: Disentangled latent variables (Zhu et al. 2021)
protocol: latent
sizes:
  tiny:
    bases: {recurrent: [quickstart]}
    judges:
      bert: [judge.pretrained=sentence-transformers/all-MiniLM-L6-v2, judge.epochs=2]
  small:
    bases: {recurrent: [latent-small]}
    judges: {bert: []}
    choice: {protocol: sacrebleu, contexts: 3000}
  paper:
    bases: {recurrent: [latent-paper]}
    judges: {bert: [judge.examples=1000000, judge.epochs=3, judge.learning_rate=2e-5]}
runs:
  latent: {base: recurrent}
  s2s: {base: recurrent, set: [method=s2s]}
  s2s-lm: {base: recurrent, set: [method=s2s-lm]}
  stylefusion: {base: recurrent, set: [method=stylefusion]}
  latent-no-fusion: {base: recurrent, set: [loss.fuse.weight=0]}
  latent-no-smoothness:
    base: recurrent
    set: [loss.smooth_conv.weight=0, loss.smooth_style.weight=0]
systems:
  Disentangled latent:
    run: latent
    choose: [{radius: [1.5, 2.2, 3], strength: [0.25, 0.5, 0.75]}]
  S2S:
    run: s2s
    choose: [{strategy: [greedy, beam]}]
  S2S+LM:
    run: s2s-lm
    choose: [{strategy: [greedy, beam], strength: [0.25, 0.5, 0.75]}]
  StyleFusion:
    run: stylefusion
    tiny: [decode.radius=8]
    strengths: [0, 0.25, 0.5, 0.75, 1.5, 2]
    choose: [{radius: [1, 2, 4, 6, 8, 12]}]
  Full model: &ablation {run: latent, tables: [ablation], set: [decode.candidates=1], strengths: [0]}
  No disentangling: {<<: *ablation, run: stylefusion}
  No fusion loss: {<<: *ablation, run: latent-no-fusion}
  No smoothness loss: {<<: *ablation, run: latent-no-smoothness}
