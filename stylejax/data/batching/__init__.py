"""Which rows make up a batch, and how they are laid out so that little padding is computed."""
