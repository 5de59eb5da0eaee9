"""The same as `stylejax eval`."""

from stylejax.cli.eval import evaluate

if __name__ == "__main__":
    evaluate()
