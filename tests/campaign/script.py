"""Calls to bwca are run from their source text, so a reproduction is exactly what ran."""

import logging
import warnings

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

import bwca

IMPORTS = "import numpy as np\nfrom numpy import inf\nfrom scipy import sparse\n\nimport bwca\n"

log = logging.getLogger("campaign")


def source(value):
    if isinstance(value, np.ndarray):
        if value.size == 0:
            return f"np.empty({value.shape}, '{value.dtype}')"
        order = "" if value.flags.c_contiguous else ", order='F'"
        return f"np.array({value.tolist()}, '{value.dtype}'{order})"
    if isinstance(value, sparse.coo_array):
        ends = value.row.tolist(), value.col.tolist()
        return f"sparse.coo_array(({source(value.data)}, {ends}), shape={value.shape})"
    if isinstance(value, list):
        return f"[{', '.join(map(source, value))}]"
    return repr(value.item() if isinstance(value, np.generic) else value)


def keywords(arguments):
    return ", ".join(f"{name}={source(value)}" for name, value in arguments.items())


class Script:
    def __init__(self):
        self.names = {"np": np, "inf": np.inf, "sparse": sparse, "bwca": bwca}

    def let(self, name, expression):
        """Runs `name = expression`, and returns the value."""
        statement = f"{name} = {expression}"
        log.info(statement)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # that some centers coincide
            exec(statement, self.names)
        return self.names[name]
