"""The methods on a transformer. They share one kind of assets and one responder."""
