import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rosbags")
pytest.importorskip("mcap")
pytest.importorskip("ray")

from isolation import ISOLATED, skip_without_namespaces
from recordings import drive, files_in, replay

LOCAL_RAY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Otherwise Ray swaps 127.0.0.1 for the address of the route to a public name server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # A busy machine must not look like a failed one.
    "RAY_memory_monitor_refresh_ms": "0",
    "RAY_raylet_start_wait_time_s": "120",
    "RAY_health_check_failure_threshold": "100",
}


def test_two_nodes_that_lose_a_worker_write_the_same_files(configs, street, tmp_path, capfd):
    # Even with its statistics off, Ray would ask cloud metadata servers and report that they are.
    skip_without_namespaces("a cluster")
    inputs = tmp_path / "in"
    inputs.mkdir()
    for index in range(3):
        drive(inputs / f"drive{index}.mcap", street[index:], 60).save()
        np.pad(street + np.float32(index), [(0, 0), (0, 1)]).tofile(inputs / f"scan{index}.bin")
    words = [configs / "geometric.yaml", inputs, "--write-bag"]
    assert replay(*words, "--out", tmp_path / "alone") == 0

    script = Path(__file__).with_name("two_nodes.py")
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(dir="/tmp") as temp:
        run = subprocess.run(
            [*ISOLATED, sys.executable, script, temp, tmp_path / "spread", *words],
            env=os.environ | LOCAL_RAY | {"RAY_TMPDIR": temp, "HOME": temp},
            capture_output=True,
            text=True,
            timeout=300,
        )
    assert run.returncode == 0, run.stderr
    assert "killed: True" in run.stdout
    assert "183 done" in run.stderr
    assert files_in(tmp_path / "spread") == files_in(tmp_path / "alone")
    capfd.readouterr()
    assert replay(*words, "--out", tmp_path / "spread", "--resume") == 0
    assert "0 done, 6 files skipped" in capfd.readouterr().err
