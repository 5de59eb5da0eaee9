# A baseline of Li et al. 2021. At another size: `stylejax train mpdl-small method=gpt2-s2s`.
extends: mpdl-paper-tcfc
method: gpt2-s2s
