"""Conversion between documents and tagged tokens, for every format that lists tokens."""
