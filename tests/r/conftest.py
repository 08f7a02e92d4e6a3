import numpy as np
import pytest

from rnnport import r
from rnnport.r.random import SHARED
from tests.r.calls import literal


@pytest.fixture
def both(R):
    """Call a function on both sides with one seed. `then` is R code that unpacks R's result, x."""

    def call(rng, name, *args, then="x", **options):
        seed, kind = int(rng.integers(10**6)), str(rng.choice(["Rejection"] * 3 + ["Rounding"]))
        named = [f"{key.replace('_', '.')} = {literal(v)}" for key, v in options.items()]
        code = f"{name}({', '.join([*map(literal, args), *named])})"
        theirs, state = R(f"""local(suppressWarnings({{
            set.seed({seed}, sample.kind = "{kind}"); x <- {code}; state <- .Random.seed
            RNGkind(sample.kind = "Rejection"); list({then}, state) }}))""")
        r.set_seed(seed, kind)
        ours = getattr(r, name.split("::")[-1].replace(".", "_"))(*args, **options)
        assert SHARED.state.tolist() == np.array(state).tolist(), code
        return ours, theirs

    yield call
    r.set_seed(None, "Rejection")
