"""R's vectors with names."""

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from rnnport.arrays import Array


class Named(np.ndarray):
    """An array in which p["a"] and p[0] both work, and arithmetic goes by position.

    A Series will not do. pandas matches by label, which makes p[1:] - p[:-1] zero and p * column
    all NaN, and its sums then pass over the NaN.
    """

    names: tuple[object, ...] = ()

    def __array_finalize__(self, source: Array | None) -> None:
        if isinstance(source, Named) and source.shape == self.shape:
            self.names = source.names

    def __array_wrap__(  # type: ignore[override]
        self, array: Array, context: None = None, return_scalar: bool = False
    ) -> Array:
        """As in R, exp(p) keeps the names and sum(p) has none."""
        if array.shape == self.shape:
            return super().__array_wrap__(array, context, return_scalar)
        return array[()] if return_scalar else np.asarray(array)

    def __getitem__(self, key: object) -> Array:  # type: ignore[override]
        return np.asarray(self)[self._by_position(key)]

    def __setitem__(self, key: object, value: ArrayLike) -> None:  # type: ignore[override]
        np.asarray(self)[self._by_position(key)] = value

    def _by_position(self, key: object) -> Array:
        if isinstance(key, str):
            if key not in self.names:
                raise KeyError(f"no value is named {key!r}; the names are {self.names}")
            key = self.names.index(key)
        elif np.iterable(key) and isinstance(next(iter(key), None), str):
            key = list(map(self._by_position, key))
        return key  # type: ignore[return-value]

    @property
    def iloc(self) -> Array:
        return np.asarray(self)

    def __getattr__(self, name: str) -> object:
        """What else a Series has, such as p.a, p.index and the keys that **p needs."""
        if name.startswith("_") or not self.names:
            raise AttributeError(name)
        return getattr(pd.Series(np.asarray(self), list(self.names)), name)


def with_names(values: Array, names: tuple[object, ...]) -> Named:
    result = values.view(Named)
    result.names = names
    return result
