# Li et al. 2021, Table 3, "w/o Discriminator": every rollout counts in full.
extends: mpdl-paper-tcfc
model: {discriminators: false}
