import json
import shlex
from pathlib import Path

import pytest

from bwca._cli import main


class Shell:
    """Runs the command in this process, in a folder of its own."""

    def __init__(self, capsys):
        self._capsys = capsys

    def save(self, **files):
        for name, text in files.items():
            Path(f"{name}.csv").write_text(text, encoding="utf-8")

    def run(self, line):
        status = main(shlex.split(line))
        return status, *self._capsys.readouterr()

    def summary(self, line):
        status, out, err = self.run(line)
        assert (status, err) == (0, "")
        return out

    def json(self, line):
        return json.loads(self.summary(f"{line} --json"), parse_constant=pytest.fail)

    def refusal(self, line):
        status, out, err = self.run(line)
        assert (status, out, err.count("\n")) == (2, "", 1), err
        return err


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shell = Shell(capsys)
    shell.save(
        towns=(
            "id,x,y,people,open\n"
            "01,0,0,10,no\n02,1,0,1,no\n03,2,0,1,yes\n11,10,0,1,no\n12,11,0,1,no\n13,12,0,1,no\n"
        ),
        roads="from,to,minutes\na,b,1\nb,a,1\nb,c,2\nc,b,2\nc,sink,1\nspring,a,4\n",
        matrix=",p,q,r\np,0,1,2\nq,9,0,2\nr,9,4,0\n",
    )
    return shell
