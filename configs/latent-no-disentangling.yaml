# Zhu et al. 2021, Table 5, "-Disentangle", which is StyleFusion. One sample, not re-ranked.
extends: stylefusion
decode: {candidates: 1}
