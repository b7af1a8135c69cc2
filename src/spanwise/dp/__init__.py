"""Numba kernels for exact inference, on NumPy arrays."""
