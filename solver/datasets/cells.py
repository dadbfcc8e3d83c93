"""Turn a column's cells into numbers."""

import numpy as np

from attn_pinn.solver.datasets.table import Column
from attn_pinn.solver.runtime.host import InputError
from attn_pinn.solver.runtime.types import Array

_NO_VALUE = r"\D*|#.*|-?1\.#.*"
"""Words, such as a repeated header or `n/a`, and what spreadsheets and C libraries write for no number."""


def numbers(column: Column) -> Array:
    """Float64, with NaN where a cell has no number. A cell that looks like a number but is none is an error."""
    values = np.asarray(column.values)
    if values.dtype.kind in "fiub":
        return values.astype(np.float64, copy=False)
    if values.dtype.kind not in "OUS" or values.ndim != 1:
        raise InputError(f"{column.name!r} holds {values.dtype} values, not real numbers")
    import pandas as pd  # Slow to load, and binary files do without it.

    parsed = np.array(pd.to_numeric(values, errors="coerce"), dtype=np.float64)
    unread = pd.Series(values)[np.isnan(parsed)].dropna().astype("str").str.lower()
    wrong = unread[~unread.str.fullmatch(_NO_VALUE)]
    if len(wrong):
        row = wrong.index[0]
        raise InputError(
            f"column {column.name!r} has {str(values[row])[:60]!r} in row {row + 1} of the data, which is not a "
            "plain number; correct it, or give mapping.decimal if its decimal mark is the cause"
        )
    return parsed
