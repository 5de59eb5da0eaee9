# Li et al. 2021, Table 3, "w/o Multi-Pass": the middle hop is never taught.
extends: mpdl-paper-tcfc
loss:
  transfer: {weight: 0}
