"""The same as `stylejax train`."""

from stylejax.cli.train import train

if __name__ == "__main__":
    train()
