"""Parts of networks as compiled kernels, where those are faster than torch or ONNX Runtime."""
