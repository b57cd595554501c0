"""scripts/system-packages.sh, on a PATH that holds only stand-ins for the system's tools."""

import shutil
import subprocess
import sys

import pytest

APT_GET = 'echo "$*" >>apt.log'


@pytest.fixture
def install(tmp_path, pytestconfig):
    def install(*, lacks, user=0, tools=()):
        compiler = f'read -r probe; case "$probe" in *{lacks}*) exit 1;; esac'
        for name, body in {"c++": compiler, "id": f"echo {user}", **dict(tools)}.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        (tmp_path / "env").symlink_to(shutil.which("env"))
        script = pytestconfig.rootpath / "scripts" / "system-packages.sh"
        return subprocess.run(
            ["/bin/sh", script, sys.executable],
            cwd=tmp_path,
            env={"PATH": str(tmp_path)},
            capture_output=True,
            text=True,
        )

    return install


@pytest.mark.parametrize("user", [0, 1000])
def test_only_what_is_missing_is_installed_and_named(install, tmp_path, user):
    result = install(lacks="hwy", user=user, tools={"apt-get": APT_GET, "sudo": '"$@"'})
    assert result.returncode == 0
    assert "libhwy-dev" in result.stdout
    assert ("sudo" in result.stdout) == (user != 0)
    assert (tmp_path / "apt.log").read_text().endswith("--no-install-recommends libhwy-dev\n")


def test_a_complete_machine_is_left_alone(install, tmp_path):
    result = install(lacks="nothing", tools={"apt-get": APT_GET})
    assert (result.returncode, result.stdout) == (0, "")
    assert not (tmp_path / "apt.log").exists()


def test_without_rights_a_library_is_left_to_cmake(install, tmp_path):
    result = install(lacks="lemon", user=1000, tools={"apt-get": APT_GET})
    assert result.returncode == 0
    assert "liblemon-dev. CMake will fetch" in result.stdout
    assert not (tmp_path / "apt.log").exists()


def test_without_apt_a_missing_compiler_is_an_error(install):
    result = install(lacks="vector")
    assert result.returncode == 1
    assert "g++" in result.stderr
