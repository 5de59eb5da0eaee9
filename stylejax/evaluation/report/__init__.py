"""Tables and plots that compare systems, as one page and as files beside it."""
