"""Kernels that find a lexicon's or a dictionary's words in text, and apply the matches."""
