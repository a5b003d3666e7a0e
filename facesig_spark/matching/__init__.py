"""The search kernels: numpy and numba only. Times are seconds unless a name says otherwise."""
