"""Help with labelling: which texts to label next, and what is wrong with labelled data."""
