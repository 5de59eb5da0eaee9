# A supervised substitute for a baseline of Li et al. 2021.
extends: mpdl-paper-tcfc
method: s2s-bt
