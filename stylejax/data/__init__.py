"""From files and named corpora to records, and from records to token batches."""
