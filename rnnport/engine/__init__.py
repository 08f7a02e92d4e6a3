"""What makes `rnnport.net` fast: compiled kernels and threads. Only `threads` loads no Numba."""
