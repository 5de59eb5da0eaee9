"""Stand-ins for what a chat model writes in bulk, since a random one writes nonsense."""

from stylejax.methods.transformer.voice.writing import Writer, Written


def backwards(text):
    return " ".join(reversed(text.split()))


def stand_in(patch, paraphrase=backwards, answer="You ask: {}".format, rewrite=backwards):
    """Each function turns a context's last turn into a text, or into a `Written`.

    Returns a list that gathers the turns which the rewriter is given. Nothing is cached.
    """
    rewritten = []

    def write(writer, contexts, seed=0):
        responder, turns = writer._given, [context[-1] for context in contexts]
        role = answer if responder.rules.end == responder.assets.prompt.end else paraphrase
        if responder.params.adapter:
            role = rewrite
            rewritten.extend(turns)
        return [it if isinstance(it, Written) else Written(it, True) for it in map(role, turns)]

    patch.setattr(Writer, "__call__", write)
    return rewritten


def record_writing(patch, most=None):
    """Returns a list that gathers the contexts of each call that was not cached.

    After the `most` calls, the next one fails.
    """
    calls, write = [], Writer._write

    def recorded(writer, contexts, seed):
        if len(calls) == most:
            raise InterruptedError("It was stopped.")
        calls.append(list(contexts))
        return write(writer, contexts, seed)

    patch.setattr(Writer, "_write", recorded)
    return calls
