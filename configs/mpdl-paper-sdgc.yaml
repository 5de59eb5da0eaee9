# Li et al. 2021, Shakespearean replies, for an accelerator. Its dialogue corpus is licensed.
extends: mpdl-paper-tcfc
data:
  style: shakespeare
  transfer: shakespeare
  test: sdgc
