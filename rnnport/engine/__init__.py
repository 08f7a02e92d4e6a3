"""The compiled back end: `rnnport.net`'s own source, run on SIMD kernels and several threads.

Other packages use `interface`, `loss`, `steps`, `work`, `threads` and `caching`. Of these,
`interface`, `work` and `threads` load no Numba. The rest, from the top down:

- `feeding` and `workspace` lay out the rows and the weights.
- `tasks` is the compiled code that Python calls, and `phases` shares it among threads.
- `first_layer` and `inputs` deal with the first layer: large, sparse, or both.
- `operations` has the twins of net's matrix operations, and `formulas` numbers net's formulas.
- `kernels` has the innermost loops, written with `vectors` and `elementary`.
"""
