"""Benchmarks of bwca beside its peers. docs/benchmarks.md says how to run and add them."""

import os

# These pin OpenBLAS to an old kernel, which halves a peer's speed. It reads them as it loads.
for _name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(_name, None)
