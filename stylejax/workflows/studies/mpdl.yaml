# Li et al. 2021. docs/studies.md describes the keys.
title: Multi-pass dual learning (Li et al. 2021)
protocol: mpdl
judges: {svm: {judge.kind: svm}}
runs:
  mpdl: {name: MPDL, tables: [main, ablation], strengths: [0]}
  srjt: {name: SRJT, set: {method: srjt}, strengths: [0]}
  gpt2-s2s: {name: S2S, set: {method: gpt2-s2s}}
  mtask: {name: MTask, set: {method: mtask}}
  slm: {name: SLM, set: {method: slm}, strengths: [0, 0.5]}
  stylefusion: {name: StyleFusion, set: {method: stylefusion}, strengths: [0]}
  s2s-bt-unsupervised: {name: S2S+BT, set: {method: s2s-bt, model.rewriter: unsupervised}}
  s2s-bt: {name: "S2S+BT, supervised", set: {method: s2s-bt, model.rewriter: supervised}}
  mpdl-no-discriminators: &ablation
    name: No discriminators
    set: {model.discriminators: false}
    tables: [ablation]
    strengths: [0]
  mpdl-no-multi-pass: {<<: *ablation, name: No multi-pass, set: {loss.transfer.weight: 0}}
sizes:
  tiny:
    config: mpdl-tiny
    judges:
      bert: {judge.pretrained: sentence-transformers/all-MiniLM-L6-v2, judge.epochs: 2}
    runs:
      mpdl: {fractions: {dialogue: [0.25], transfer: [0.25]}}
      srjt:
        set: {train.steps: 3000, train.learning_rate: 2e-3, loss.pseudo.weight.over: [0.6, 0.7]}
        fractions: {dialogue: [0.25]}
      mtask: {config: quickstart}
      stylefusion: {config: quickstart, set: {decode.radius: 8}}
      # At each size, its dialogue model takes as many steps as S2S, and its rewriter's follow.
      s2s-bt-unsupervised:
        set:
          train.steps: 1900
          model.unsupervised: {stages: [900, 200, 800], embedding_size: 32, width: 64}
      mpdl-no-discriminators: {fractions: {dialogue: [0.25]}}
  small:
    config: [mpdl-small, model.conditioning=cross]
    note: The dialogues are dailydialog, a substitute for the paper's licensed ones.
    judges: {bert: {}, relevance: {judge.kind: relevance}}
    # Training is too short to overfit.
    checkpoint: latest
    # A lower temperature buys relevance with dull replies.
    choice: {floors: {distinct: 30}}
    runs:
      mpdl:
        seeds: [0, 1, 2]
        choose: &temperatures [{decode.temperature: [0.45, 0.6, 0.8]}]
        # A run this short draws about a quarter of the pairs, so a larger share would tell nothing.
        fractions: {transfer: [0.01, 0.05]}
      srjt: {config: mpdl-small, seeds: [0, 1, 2], choose: *temperatures}
      gpt2-s2s: {choose: *temperatures}
      mtask:
        config: &small [latent-small, data.style=shakespeare, data.test=sdgc, data.lowercase=false]
        choose:
          - {decode.strategy: [greedy]}
          - {decode.strategy: [sample], decode.temperature: [0.45, 0.6, 0.8]}
      slm:
        choose: [{decode.temperature: [0.45, 0.6, 0.8], decode.strength: [0.25, 0.5, 0.75]}]
      stylefusion: {config: *small, choose: [{decode.radius: [1, 2, 4, 6, 8]}]}
      s2s-bt-unsupervised:
        set:
          train: {steps: 9480, log_every: 50, checkpoint_every: 1000}
          model.unsupervised: {stages: [480, 3000, 6000], vocabulary_size: 6000, width: 256}
        choose: *temperatures
      s2s-bt: {choose: *temperatures}
      mpdl-chat:
        {name: MPDL on a chat model, config: mpdl-chat, strengths: [0], choose: *temperatures}
      mpdl-no-discriminators: {choose: *temperatures}
      mpdl-no-multi-pass: {choose: *temperatures}
      mpdl-no-pretraining:
        <<: &no-pretraining {<<: *ablation, name: No pretraining, set: {model.load_weights: false}}
        choose: *temperatures
  paper:
    config: mpdl-paper-sdgc
    substitute: dailydialog
    judges:
      bert: {judge.examples: 1000000, judge.epochs: 3, judge.learning_rate: 2e-5}
      relevance: {judge.kind: relevance}
    runs:
      mpdl: {fractions: {dialogue: &shares [0.25, 0.5, 0.75], transfer: *shares}}
      srjt: {set: {loss.pseudo.weight.over: [0.003, 0.01]}, fractions: {dialogue: *shares}}
      mtask: &recurrent
        config:
          - latent-paper
          - data.dialogue=tcfc
          - data.style=shakespeare
          - data.test=sdgc
          - data.lowercase=false
      stylefusion: *recurrent
      s2s-bt-unsupervised: {set: {train.steps: 210000, model.unsupervised.stages: [10, 1, 10]}}
      mpdl-no-discriminators: {fractions: {dialogue: *shares}}
      mpdl-no-pretraining: *no-pretraining
