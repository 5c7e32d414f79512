"""Replays on a Ray cluster of two nodes, and kills a worker that is inside a bag.

    two_nodes.py TEMP OUT WORD...

It must run in a network namespace of its own, where Ray can reach nothing but loopback.
"""

import fcntl
import os
import signal
import socket
import struct
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from ray.cluster_utils import Cluster

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def writer_in(folder):
    """A process that has a file open there, if any."""
    for link in Path("/proc").glob("[0-9]*/fd/*"):
        with suppress(OSError):
            if link.readlink().is_relative_to(folder):
                return int(link.parts[2])
    return None


def kill_a_worker_midway(out):
    for started in out.glob("*/000002.csv"):
        if not (started.parent / "frames.tsv").exists() and (pid := writer_in(started.parent)):
            os.kill(pid, signal.SIGKILL)
            if not (started.parent / "frames.tsv").exists():
                return True
    return False


def main(temp, out, *words):
    assert os.getpid() == 1, "only the cluster's own processes may be visible"
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    cluster = Cluster(shutdown_at_exit=False)
    node = {
        "node_ip_address": "127.0.0.1",
        "object_store_memory": 80 << 20,
        "plasma_directory": temp,
    }
    cluster.add_node(include_dashboard=False, **node)
    cluster.add_node(**node)
    command = [sys.executable, "-m", "sightline", "replay", *words, "--out", out]
    driver = subprocess.Popen([*command, "--ray", cluster.address])
    killed = False
    while not killed and driver.poll() is None:
        killed = kill_a_worker_midway(Path(out).resolve())
        time.sleep(0.01)
    print(f"killed: {killed}", flush=True)
    # The namespace ends with this process, and the cluster with it.
    os._exit(driver.wait())


if __name__ == "__main__":
    main(*sys.argv[1:])
