"""Running fastrule in a scratch folder that holds the toy experiments."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from click.testing import CliRunner

from fastrule.cli import main
from fastrule.experiments import sweep

COMMAND = [sys.executable, "-m", "fastrule.cli"]


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    shutil.copy(Path(__file__).with_name("toys.py"), tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path


def write_spec(experiment, rest="", name="spec.toml"):
    Path(name).write_text(f'experiment = "{experiment}"\n{rest}\n', encoding="utf-8")
    return name


def run(experiment, out="store", jobs=1, options=None, **spec):
    return sweep({"experiment": experiment, **spec}, out, jobs, progress=False, **options or {})


def cli(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def untimed(runs):
    return runs.drop(columns=[name for name in runs if name.endswith("_seconds")])


@contextmanager
def started(*command, **options):
    """A process in a group of its own, all of which is ended afterwards."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), start_new_session=True, **quiet | options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


def is_alive(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        if Path("/proc").exists():
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        os.kill(pid, 0)
        return True
    return False
