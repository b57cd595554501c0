"""Running a call in a child process, to interrupt it or to watch its memory."""

import ctypes
import multiprocessing
import os
import re
import resource
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
forks = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def in_child(task, seconds=60):
    """Runs the task in a forked process, and returns its result or raises its error."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def run():
        try:
            sender.send((task(), None))
        except Exception as error:
            sender.send((None, error))

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    sender.close()
    try:
        assert receiver.poll(seconds), "the child hangs"
        result, error = receiver.recv()
    finally:
        child.kill()
        child.join()
    if error is not None:
        raise error
    return result


def in_new_python(script, *arguments, **environment):
    """What a script prints, in a process that has loaded nothing and has OpenMP's defaults."""
    inherited = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments],
        env=inherited | environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def with_little_cpu(task):
    """For a task that should take a moment, and would otherwise take minutes."""

    def limited():
        resource.setrlimit(resource.RLIMIT_CPU, (8, 8))
        return task()

    return in_child(limited)


def with_memory(n_bytes, task, limit=resource.RLIMIT_AS):
    def limited():
        ctypes.CDLL(None).malloc_trim(0)
        most = int(status_bytes("VmSize" if limit == resource.RLIMIT_AS else "VmData") + n_bytes)
        resource.setrlimit(limit, (most, most))
        return task()

    return in_child(limited)


def assert_interruptible(call, after=0.2):
    """The signal comes from a Python thread, so the call must also have released the GIL."""

    def interrupted():
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(after, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            call()

    in_child(interrupted, seconds=15)  # left alone, each call takes far longer


def status_bytes(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def peak_growth(task):
    def measure():
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
        before = status_bytes("VmRSS")
        task()
        return status_bytes("VmHWM") - before

    return in_child(measure)
