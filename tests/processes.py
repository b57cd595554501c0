"""Running a call in a child process, to interrupt it or to watch its memory."""

import ctypes
import multiprocessing
import os
import re
import signal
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


def assert_interruptible(call):
    """The signal comes from a Python thread, so the call must also have released the GIL."""

    def interrupted():
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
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
