"""A Ray cluster of real nodes on loopback, for the tests and the benchmark."""

import contextlib
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from kit import wait_for

# For 127.0.0.1, Ray would look for a route to the internet, and take the address at which that starts.
HOST = "127.0.0.2"


class Cluster:
    """A head that runs no task. Each node is a session of processes that we have started."""

    def __init__(self):
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            raise RuntimeError("Ray would listen beyond loopback; use a network namespace, as scripts/test-python does")
        # The paths of Ray's sockets must be short.
        self._folder = tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True)
        home = Path(self._folder.name)
        # Without this file, Ray asks the clouds' metadata servers where it runs, even with its statistics off.
        (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        self.env = os.environ | {
            "HOME": str(home),
            "RAY_TMPDIR": str(home),
            "RAY_USAGE_STATS_ENABLED": "0",
            # Its servers would ask a name server about their own address.
            "RES_OPTIONS": "attempts:0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_health_check_period_ms": "1000",
        }
        with socket.create_server((HOST, 0)) as free:
            port = free.getsockname()[1]
        self.address, self._nodes = f"{HOST}:{port}", []
        self._head = ["--head", f"--port={port}", "--include-dashboard=false", "--disable-usage-stats"]

    def __enter__(self):
        try:
            self._start(*self._head, "--num-cpus=0", "--num-gpus=0")
        except BaseException:
            self.__exit__()
            raise
        return self

    def add_node(self, gpus=0, launcher=()):
        return self._start(f"--address={self.address}", "--num-cpus=1", f"--num-gpus={gpus}", launcher=launcher)

    def _start(self, *flags, launcher=()):
        log = Path(self._folder.name, f"node{len(self._nodes)}.log")
        # With no TPU, Ray does not ask a metadata server for its type.
        common = ["--block", f"--node-ip-address={HOST}", "--object-store-memory=100000000", '--resources={"TPU":0}']
        first = 20000 + 100 * len(self._nodes)
        common += [f"--min-worker-port={first}", f"--max-worker-port={first + 99}", "--dashboard-agent-listen-port=0"]
        with open(log, "w") as file:
            command = [*launcher, sys.executable, "-u", "-m", "ray.scripts.scripts", "start", *common, *flags]
            node = subprocess.Popen(command, env=self.env, stdout=file, stderr=file, start_new_session=True)
        self._nodes.append(node)
        wait_for(lambda: "Ray runtime started" in log.read_text() or node.poll() is not None)
        assert node.poll() is None, log.read_text()
        return node

    def processes(self, node):
        """The title of each, by its id."""
        found = {}
        for pid in (int(name) for name in os.listdir("/proc") if name.isdecimal()):
            with contextlib.suppress(OSError):
                if os.getsid(pid) == node.pid:
                    found[pid] = Path(f"/proc/{pid}/cmdline").read_text().split("\0")[0]
        return found

    def kill(self, node):
        if node.returncode is None:
            for pid in self.processes(node):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            node.wait()

    def __exit__(self, *_):
        for node in reversed(self._nodes):
            self.kill(node)
        self._folder.cleanup()
