"""The compact network as compiled kernels, which run it faster than ONNX Runtime does."""
