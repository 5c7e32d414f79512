"""Keeps a program that talks over the network on loopback."""

import shutil
import subprocess

import pytest

#: A network with only loopback, and processes that all end with the first.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]


def skip_without_namespaces(what):
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip(f"this system gives no namespaces to keep {what} on loopback")
