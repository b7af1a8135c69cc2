"""What compiled kernels are built from: the compiler's settings, SIMD vectors, exp and threads."""
