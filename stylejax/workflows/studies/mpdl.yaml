# Li et al. 2021. workflows/reproduce.py describes the keys.
title: Multi-pass dual learning (Li et al. 2021)
protocol: mpdl
sizes:
  tiny:
    bases: {gpt2: [mpdl-tiny], routed: [mpdl-tiny], recurrent: [quickstart]}
    judges:
      bert: [judge.pretrained=sentence-transformers/all-MiniLM-L6-v2, judge.epochs=2]
      svm: [judge.kind=svm]
    fractions: [0.25]
  small:
    bases:
      gpt2: [mpdl-small, model.conditioning=cross]
      routed: [mpdl-small]
      recurrent: [latent-small, data.style=shakespeare, data.test=sdgc, data.lowercase=false]
    judges: {bert: [], svm: [judge.kind=svm]}
    choice: {protocol: mpdl, contexts: 1000, floors: {distinct: 30}}
  paper:
    bases:
      gpt2: [mpdl-paper-sdgc]
      routed: [mpdl-paper-sdgc]
      recurrent:
        [latent-paper, data.dialogue=tcfc, data.style=shakespeare, data.test=sdgc, data.lowercase=false]
    judges:
      bert: [judge.examples=1000000, judge.epochs=3, judge.learning_rate=2e-5]
      svm: [judge.kind=svm]
    fractions: [0.25, 0.5, 0.75]
runs:
  mpdl: {base: gpt2, fractions: true}
  gpt2-s2s: {base: gpt2, set: [method=gpt2-s2s]}
  mtask: {base: recurrent, set: [method=mtask]}
  slm: {base: gpt2, set: [method=slm]}
  stylefusion: {base: recurrent, set: [method=stylefusion]}
  s2s-bt: {base: gpt2, set: [method=s2s-bt]}
  srjt:
    base: routed
    set: [method=srjt]
    tiny: [train.steps=3000, train.learning_rate=2e-3, "loss.pseudo.weight.over=[0.6, 0.7]"]
    paper: ["loss.pseudo.weight.over=[0.003, 0.01]"]
    fractions: true
  mpdl-prefix: {base: gpt2, set: [model.conditioning=prefix], sizes: [small]}
  mpdl-no-discriminators: {base: gpt2, set: [model.discriminators=false], fractions: true}
  mpdl-no-multi-pass: {base: gpt2, set: [loss.transfer.weight=0]}
  mpdl-no-pretraining: {base: gpt2, set: [model.load_weights=false], sizes: [small, paper]}
systems:
  MPDL:
    run: mpdl
    tables: [main, ablation]
    strengths: [0]
    choose: &temperatures [{temperature: [0.45, 0.6, 0.8]}]
  MPDL with a prefix: {run: mpdl-prefix, strengths: [0], choose: *temperatures}
  S2S: {run: gpt2-s2s, choose: *temperatures}
  MTask:
    run: mtask
    choose: [{strategy: [greedy]}, {strategy: [sample], temperature: [0.45, 0.6, 0.8]}]
  SLM:
    run: slm
    strengths: [0, 0.5]
    choose: [{temperature: [0.45, 0.6, 0.8], strength: [0.25, 0.5, 0.75]}]
  StyleFusion:
    run: stylefusion
    strengths: [0]
    tiny: [decode.radius=8]
    choose: [{radius: [1, 2, 4, 6, 8]}]
  S2S+BT (supervised substitute): {run: s2s-bt, choose: *temperatures}
  SRJT: {run: srjt, strengths: [0], choose: *temperatures}
  No discriminators: &ablation
    {run: mpdl-no-discriminators, tables: [ablation], strengths: [0], choose: *temperatures}
  No multi-pass: {<<: *ablation, run: mpdl-no-multi-pass}
  No pretraining: {<<: *ablation, run: mpdl-no-pretraining}
