# The rival to `voice`: the same chat model, with an instruction and examples, and no training.
method: prompted
data:
  dialogue: everyday  # to choose examples that are unlike it, and to evaluate
  quoted_speech: prefer
