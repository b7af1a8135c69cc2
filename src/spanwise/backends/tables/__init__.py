"""The table model: a linear span model of words, which needs nothing but look-ups."""
