"""Starts and stops the servers under test, on free loopback ports."""

import os
import random
import signal
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

REAL_CLUSTER = Path(__file__).parent.parent / "scripts" / "real-cluster"


@dataclass
class Gracewatch:
    process: subprocess.Popen[str]
    dashboard: str

    def stop(self) -> int:
        self.process.send_signal(signal.SIGTERM)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()


@contextmanager
def gracewatch(*arguments: str | Path) -> Iterator[Gracewatch]:
    command = [os.environ["GRACEWATCH_BIN"], *map(str, arguments), "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        server = Gracewatch(process, "")
        try:
            assert process.stdout
            label, _, server.dashboard = process.stdout.readline().strip().partition(" ")
            assert label == "Dashboard:", "gracewatch did not start"
            yield server
        finally:
            server.stop()


@contextmanager
def serve(kubeconfig: Path, *flags: str | Path) -> Iterator[Gracewatch]:
    storage = [] if "--data" in flags else ["--in-memory"]
    api = ["--api-listen", "127.0.0.1:0", "--watch-history", "1000", "--write-kubeconfig", str(kubeconfig)]
    with gracewatch("serve", *storage, *api, *flags) as server:
        yield server


def three_free_ports() -> int:
    """The first of three in a row, below the range that outgoing connections take theirs from."""
    while True:
        first = random.SystemRandom().randrange(20_000, 32_000)
        try:
            with ExitStack() as sockets:
                for port in range(first, first + 3):
                    sockets.enter_context(socket.create_server(("127.0.0.1", port)))
        except OSError:
            continue
        return first


@contextmanager
def real_cluster(folder: Path) -> Iterator[Path]:
    """Yields the kubeconfig of a control plane whose collector is not throttled."""
    environment = {**os.environ, "CONTROLLER_FLAGS": "--kube-api-qps 2000 --kube-api-burst 2000"}
    try:
        up = [str(REAL_CLUSTER), "up", str(folder), str(three_free_ports())]
        subprocess.run(up, env=environment, stdout=subprocess.DEVNULL, check=True)
        yield folder / "kubeconfig"
    finally:
        subprocess.run([REAL_CLUSTER, "down", folder], check=True)
