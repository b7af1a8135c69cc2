"""Documents and scores, drawn for people."""
