"""Find the words of a lexicon or a dictionary in text, in compiled kernels."""
