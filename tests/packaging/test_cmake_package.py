from pathlib import Path

from manual import PAGES, examples

CONSUMER = Path(__file__).resolve().parent / "consumer"


def test_a_separate_project_builds_against_the_installed_library(build_dir, run, tmp_path):
    run("cmake", "--install", build_dir, "--prefix", "installed")
    # The package must not remember where it was put.
    prefix = (tmp_path / "installed").rename(tmp_path / "moved")
    assert not list(prefix.rglob("_core*"))

    programs = [code for page in PAGES for code in examples(page, "cpp")]
    for number, code in enumerate(programs):
        (tmp_path / f"example{number}.cpp").write_text(code)
    settings = f"-DCMAKE_PREFIX_PATH={prefix}", f"-DEXAMPLES={tmp_path}"
    run("cmake", "-S", CONSUMER, "-B", "consumer", *settings)
    run("cmake", "--build", "consumer", "--parallel", "2")

    assert programs
    assert all(run(tmp_path / "consumer" / f"example{number}") for number in range(len(programs)))
    assert run(tmp_path / "consumer" / "consumer").splitlines() == [
        "words-center 1 1 1 1 4 4 4",
        "words-median 4 1 1 1 4 4 4",
        "points-center 4 1 1 1 4 4 4",
        "points-median 16 1 1 1 4 4 4",
    ]
