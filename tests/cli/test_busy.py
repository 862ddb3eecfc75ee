"""A machine that other processes keep busy. No other test runs beside these."""

import os
import subprocess
import sys
import time


def test_a_time_from_a_busy_machine_is_marked_and_taken_again(pooltune):
    config = pooltune.config()
    hog = [sys.executable, "-c", "while True: pass"]
    hogs = [subprocess.Popen(hog) for _ in range(2 * len(os.sched_getaffinity(0)))]
    try:
        pooltune("tune", config)
    finally:
        for process in hogs:
            process.kill()
            process.wait()
    assert pooltune.rows("export")[0]["doubt"] == "busy"
    assert "?" in pooltune("db", "list").stdout
    # It waits for a quiet moment, which the rest of the machine may put off.
    deadline = time.monotonic() + 240
    while pooltune.rows("tune", config)[0]["trials"] == 0:
        assert time.monotonic() < deadline
        time.sleep(0.5)
