"""Prepare labelled data for training: corpora, alignment, gold trees, examples and batches."""
