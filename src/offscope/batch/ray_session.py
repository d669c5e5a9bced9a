"""Starting or joining Ray, with nothing sent to anyone but the cluster itself."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from offscope.errors import OffscopeError, require_extra
from offscope.support.process import environment

NO_REPORTS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_DATA_USAGE_DISABLED": "1"}
# Despite its name, this works on Linux too. Ray then listens on loopback, and does not find its
# own address by opening a socket toward a public DNS server.
LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
NO_ACCELERATORS = {"num_gpus": 0, "resources": {"TPU": 0}}  # TPUs are looked up in cloud metadata

_OBJECT_STORE_BYTES = 500_000_000


@contextmanager
def private_ray(loopback: bool = True) -> Iterator[None]:
    """Settings for Ray processes started inside. Ray reads some on import, so import it inside."""
    with (
        environment(NO_REPORTS | (LOOPBACK_ONLY if loopback else {})),
        # Even with the dashboard and statistics off, Ray starts an API server that asks cloud
        # metadata addresses where it runs. No setting stops that, and scoring has no use for it.
        # The name is private, so the extra pins Ray, and integration/test_ray.py checks the effect.
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield


@contextmanager
def ray_session() -> Iterator[None]:
    """The caller's Ray if it has one; else the cluster at RAY_ADDRESS, or a local Ray."""
    require_extra("ray", "ray", "Scoring on Ray")
    address = os.environ.get("RAY_ADDRESS") or "local"
    with private_ray(loopback=address.split(":")[0] in ("local", "localhost", "127.0.0.1")):
        import ray

        if ray.is_initialized():
            yield
            return
        local = {"include_dashboard": False, "object_store_memory": _OBJECT_STORE_BYTES}
        options: dict[str, Any] = local | NO_ACCELERATORS if address == "local" else {}
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
        except (ConnectionError, RuntimeError, ValueError) as error:
            raise OffscopeError(
                f"Cannot use Ray at {address!r}: {error} Unset RAY_ADDRESS for a local Ray."
            ) from error
        try:
            yield
        finally:
            ray.shutdown()
