import shlex
import sys

import pytest

from ntm_lab.cli import main


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs a command line in `tmp_path`, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", shlex.split(line))
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run
