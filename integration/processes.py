"""Starting a neighbour's server on loopback."""

import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(command, folder, environment, headers=None):
    """A client for the server that `command` starts when it is given `--port`."""
    port = free_port()
    with (
        subprocess.Popen([*command, "--port", str(port)], cwd=folder, env=environment) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=300) as client,
    ):
        try:
            for _ in range(1200):
                assert process.poll() is None, f"{command[0]} did not start"
                with suppress(httpx.ConnectError):
                    client.get("/")
                    break
                time.sleep(0.5)
            yield client
        finally:
            process.kill()
