# Li et al. 2021, Table 3, "w/o DialoGPT": its sizes and tokeniser, with random weights.
extends: mpdl-paper-tcfc
model: {load_weights: false}
