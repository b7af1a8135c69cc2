"""Formats with a token on each row or a sentence on each line: CoNLL and its relatives."""
