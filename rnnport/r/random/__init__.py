"""R's random stream, and all that draws from it.

To add a distribution:

1. Give it a file with a `Distribution`, as in uniform.py.
2. In stream.py, give `Stream` a method with a docstring like `runif`'s, and bind that method of
   `SHARED` to a name at the end of the file.
3. Export the name here and from r/__init__.py. List it in docs/reference.rst and
   docs/r-functions.md.
4. No test finds it by itself. Add it to `test_draws` in tests/r/test_base_beside_r.py, and to
   `test_drawing_in_bulk_is_drawing_one_by_one` in tests/r/random/test_stream.py.
"""

from rnnport.r.random.stream import SHARED, Stream, rbinom, rexp, rnorm, runif, sample, set_seed

__all__ = ["SHARED", "Stream", "rbinom", "rexp", "rnorm", "runif", "sample", "set_seed"]
