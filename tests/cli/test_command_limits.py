from pathlib import Path

import pytest

TOWNS = "cluster towns.csv --columns x,y"


@pytest.mark.parametrize("objective", ["median", "center", "means"])
def test_limits_replicas_and_demand(shell, objective):
    command = f"{TOWNS} --objective {objective}"
    assert shell.json(f"{command} -k 2 --size-max 4,2")["loads"] == [4, 2]
    assert sorted(shell.json(f"{command} -k 2 --demand people --size-max 10")["loads"]) == [5, 10]
    record = shell.json(f"{command} -k 3 --replicas 2 --balance 0 --out out.csv")
    assert (record["loads"], len(record["assignments"][0])) == ([4, 4, 4], 2)
    assert Path("out.csv").read_text().splitlines()[0].endswith("cluster_2,center_2,distance_2")
    assert "--size-max leaves room for a load of 4" in shell.refusal(f"{command} -k 2 --size-max 2")


def test_means_and_the_rounding_say_what_they_prove(shell):
    assert "--bound would" in shell.summary(f"{TOWNS} -k 2 --objective means")
    summary = shell.summary(f"{TOWNS} --objective means --fixed open --add 1 --bound")
    assert "mean 1" in summary
    assert "No plan beats" in summary
    summary = shell.summary(f"{TOWNS} -k 3 --replicas 2 --balance 0 --method lp --relaxed")
    assert "may break them" in summary
    assert "euclidean" in shell.refusal("cluster roads.csv --metric graph -k 2 --objective means")
    assert "write 1000" in shell.refusal(f"{TOWNS} -k 2 --size-max 1,000")
