extends: latent-small
loss:
  adversary:
    init: docs.examples.adversary:init
    fn: docs.examples.adversary:adversary
    weight: 1
