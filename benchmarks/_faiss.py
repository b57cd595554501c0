"""faiss, on the kernel that NumPy's OpenBLAS picks.

Its own OpenBLAS is too old to know recent processors, and falls back on a kernel without AVX.
"""

import os
from importlib import import_module
from unittest import mock

from threadpoolctl import threadpool_info


def _load():
    import_module("numpy")
    kernels = [
        found["architecture"]
        for found in threadpool_info()
        if "numpy" in found["filepath"] and found["internal_api"] == "openblas"
    ]
    with mock.patch.dict(os.environ, {"OPENBLAS_CORETYPE": kernels[0]} if kernels else {}):
        return import_module("faiss")


faiss = _load()
