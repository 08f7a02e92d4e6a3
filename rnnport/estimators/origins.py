"""Which columns of the table the network's inputs come from, for scaling and for reports."""

import numpy as np

from rnnport.arrays import Array
from rnnport.estimators.features import Features
from rnnport.r.formula.syntax import Name, names_in


def from_factors(features: Features) -> Array:
    """For each input, whether it is made of factors alone."""
    result = np.zeros(features.width, bool)
    encoding = features.encoder.encoding
    if encoding is not None:
        for term, span in zip(encoding.terms, encoding.spans, strict=True):
            result[span] = all(encoding.variables[v].levels is not None for v in term)
    return result


def inputs_by_column(features: Features) -> dict[str, list[int]]:
    """For each column, the positions of the inputs that are computed from it."""
    encoding = features.encoder.as_encoding
    found: dict[str, list[int]] = {name: [] for name in encoding.inputs}
    for names, span in zip(encoding.term_inputs, encoding.spans, strict=True):
        for name in names:
            found[name] += range(span.start, span.stop)
    for position, v in enumerate(features.gap_counts, features.encoder.width):
        for name in set(names_in(encoding.variables[v].node)):
            found[name].append(position)
    return found


def fillings(features: Features) -> dict[str, str]:
    """What a gap in each column becomes, in words."""
    if features.filler is None:
        return {}
    encoder = features.encoder
    words = {}
    for name, kind in encoder.kinds.items():
        has_levels = name in encoder.levels or kind in ("text", "factor", "logical")
        words[name] = "the average level" if has_levels else "the mean"
    encoding = encoder.as_encoding
    for term, span in zip(encoding.terms, encoding.spans, strict=True):
        match [encoding.variables[v].node for v in term]:
            case [Name(name)] if encoder.kinds[name] == "number":
                words[name] = f"the mean, {features.filler.means[span.start]:.6g}"
    return words
