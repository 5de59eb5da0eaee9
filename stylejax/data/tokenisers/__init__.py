"""Text as token ids: words for the recurrent models, and subwords for transformers."""
