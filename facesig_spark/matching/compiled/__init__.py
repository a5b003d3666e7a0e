"""numba: how kernels are compiled and cached, and the vector instructions that they use."""
