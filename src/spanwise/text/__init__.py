"""From text to what a network reads: units, sub-words, windows, lexicons and gold structure."""
