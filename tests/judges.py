"""A relevance judge whose verdicts can be worked out by hand."""

import numpy as np

from stylejax.evaluation.judges.relevance import RelevanceJudge


class SameInitial(RelevanceJudge):
    """Gives 0.8 to a reply that starts with the letter that the last turn does, or else 0.2."""

    signature, accuracy = "relevance-initial", 1.0

    def __init__(self):
        self.asked = 0

    def probability(self, contexts, responses):
        self.asked += len(responses)
        return self.weigh(zip(contexts, responses, strict=True))

    def weigh(self, pairs):
        return np.array([0.8 if turns[-1][:1] == reply[:1] else 0.2 for turns, reply in pairs])


def pretend(monkeypatch):
    """From now on, the folder `initial` holds one."""
    from stylejax.evaluation import judges

    judge, load = SameInitial(), judges.load_judge
    monkeypatch.setattr(judges, "load_judge", lambda at: judge if at == "initial" else load(at))
    return judge
