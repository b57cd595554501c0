import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def build_dir():
    """The finished CMake build, which the tests reuse instead of compiling the library again."""
    if "BWCA_BUILD_DIR" not in os.environ:
        pytest.skip("BWCA_BUILD_DIR names no CMake build; `make test` sets it")
    return Path(os.environ["BWCA_BUILD_DIR"]).resolve()


@pytest.fixture
def run(tmp_path):
    """Runs a command that must succeed, outside the source tree, and returns its output."""

    def run(*command):
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run
