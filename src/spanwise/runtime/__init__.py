"""Model folders and the one prediction path. Torch is loaded on demand."""
