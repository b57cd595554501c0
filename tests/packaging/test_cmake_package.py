from pathlib import Path

CONSUMER = Path(__file__).resolve().parent / "consumer"


def test_a_separate_project_builds_against_the_installed_library(build_dir, run, tmp_path):
    run("cmake", "--install", build_dir, "--prefix", "installed")
    # The package must not remember where it was put.
    prefix = (tmp_path / "installed").rename(tmp_path / "moved")
    assert not list(prefix.rglob("_core*"))

    run("cmake", "-S", CONSUMER, "-B", "consumer", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "consumer")

    assert run(tmp_path / "consumer" / "consumer").splitlines() == [
        "words-center 1 1 1 1 4 4 4",
        "words-median 4 1 1 1 4 4 4",
        "points-center 4 1 1 1 4 4 4",
        "points-median 16 1 1 1 4 4 4",
    ]
