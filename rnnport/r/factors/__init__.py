"""R's factors, and tables of their counts."""

from rnnport.r.factors.counts import complete_cases, table
from rnnport.r.factors.levels import NA_LEVEL, as_factor, factor, from_codes, level_text, recoded
from rnnport.r.factors.vectors import as_vector, distinct

__all__ = [
    "NA_LEVEL",
    "as_factor",
    "as_vector",
    "complete_cases",
    "distinct",
    "factor",
    "from_codes",
    "level_text",
    "recoded",
    "table",
]
