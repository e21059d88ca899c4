"""Needs the extra `ray`."""

import ipaddress
import json
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from gamebots.compiled import cache_folder
from server_support import command

pytest.importorskip("ray")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists other processes' sockets"),
]


# Not `ray start`, which reports to Ray's makers that its statistics are off.
HEAD = """
import sys, ray
cluster = ray.init(
    "local", num_cpus=2, include_dashboard=False, object_store_memory=10**8, _node_ip_address="127.0.0.1",
    _temp_dir=sys.argv[1],
)
print(cluster.address_info["address"], flush=True)
sys.stdin.read()
"""


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    # Ray asks the cloud's metadata services where it is, statistics or not, unless it finds this file.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
    monkeypatch.setenv("GAMEBOTS_CACHE", str(cache_folder().parent))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # keeps it on loopback, on Linux too
    # The folder's path must be short, as it will hold sockets.
    with socket.create_server(("127.0.0.1", 0)) as sink, tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("RAY_USAGE_STATS_REPORT_URL", f"http://127.0.0.1:{sink.getsockname()[1]}")
        pipe = subprocess.PIPE
        with psutil.Popen([sys.executable, "-c", HEAD, folder], stdin=pipe, stdout=pipe, text=True) as head:
            yield head, head.stdout.readline().strip()


def test_matches_are_spread_over_a_cluster(cluster, tmp_path):
    head, address = cluster
    options = "--steps", 20_000, "--matches", 32, "--home", tmp_path / "home", "--json"
    run = json.loads(
        command("selfplay", "duel:Duel", "--ray", address, *options, cwd=Path(__file__).parent).stdout
    )
    assert run["best"] > 1
    assert run["rating"] > run["ratings"]["1"] + 5
    bound = [c.laddr.ip for child in head.children(recursive=True) for c in child.net_connections("tcp")]
    assert all(ipaddress.ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in bound)
