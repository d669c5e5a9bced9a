"""`offscope score --ray` on real Ray processes, all on loopback."""

import json
import os
import re
import secrets
import subprocess
import sys
import time

import pytest

from offscope.batch import score_file
from offscope.batch.ray_session import NO_ACCELERATORS, private_ray
from offscope.data.write import write_rows

FILES, ROWS_PER_FILE = 24, 500
DEADLINE = 400


@pytest.fixture(autouse=True)
def own_ray(monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())


@pytest.fixture
def cluster():
    """A head node and a second node, with one CPU each."""
    with private_ray():
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        try:
            for _ in range(2):
                cluster.add_node(
                    num_cpus=1,
                    node_ip_address="127.0.0.1",
                    include_dashboard=False,
                    **NO_ACCELERATORS,
                )
            yield cluster
        finally:
            cluster.shutdown()


def command(model, source, output):
    program = "from offscope.cli.app import main; main()"
    return [sys.executable, "-c", program, "score", model, source, "-o", output, "--ray"]


def rows_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_a_local_ray_writes_what_one_process_writes(detector, model, bank, tmp_path):
    score_file(detector, bank / "test.csv", tmp_path / "local.csv")
    subprocess.run(
        command(model, bank / "test.csv", tmp_path / "ray.csv"), check=True, timeout=DEADLINE
    )
    # The two cut the file into other batches, which can change a score's last digits.
    ray, local = (
        re.sub(r"\d\.\d+", lambda x: f"{float(x[0]):.5f}", (tmp_path / name).read_text())
        for name in ("ray.csv", "local.csv")
    )
    assert ray == local


def test_a_bad_file_on_ray_gives_its_cause_and_no_output(model, tmp_path):
    (tmp_path / "in.csv").write_text("id,intent\n1,a\n")
    arguments = command(model, tmp_path / "in.csv", tmp_path / "out.jsonl")
    done = subprocess.run(arguments, capture_output=True, text=True, timeout=DEADLINE)
    assert done.returncode == 2
    assert f"Error: {tmp_path / 'in.csv'} has no text column" in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "out.jsonl").exists()


ON_A_LOCAL_RAY = """
import logging, os, sys
from offscope import Detector
from offscope.batch import score_on_ray
from offscope.batch.ray_session import ray_session

with ray_session():
    import psutil
    from ray.data import DataContext

    def settings():
        context, logger = DataContext.get_current(), logging.getLogger("ray.data")
        return context.target_max_block_size, context.enable_progress_bars, logger.level

    before = settings()
    score_on_ray(Detector.load(sys.argv[1]), *sys.argv[2:])
    assert settings() == before
    started = [child.as_dict(["cmdline"])["cmdline"] or [] for child in psutil.Process().children()]
    programs = {os.path.basename(word) for words in started for word in words[:3]}
    assert "gcs_server" in programs and "dashboard.py" not in programs, programs
assert "RAY_USAGE_STATS_ENABLED" not in os.environ
"""


def test_ray_starts_no_api_server_and_keeps_the_callers_settings(model, bank, tmp_path):
    arguments = [model, bank / "test.csv", tmp_path / "out.jsonl"]
    subprocess.run([sys.executable, "-c", ON_A_LOCAL_RAY, *arguments], check=True, timeout=DEADLINE)


def scorers_on(node):
    """The busy scoring actors that this node's raylet started."""
    import psutil  # comes with Ray

    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    titles = (child.as_dict(["cmdline"])["cmdline"] or [""] for child in raylet.children(True))
    return [title for title in titles if "_Scorer" in title[0] and title[0].endswith(".submit")]


def test_every_row_comes_out_once_when_a_node_dies_midway(cluster, detector, model, bank, tmp_path):
    texts = (bank / "logs.txt").read_text().splitlines()
    for part in range(FILES):
        ids = range(part * ROWS_PER_FILE, (part + 1) * ROWS_PER_FILE)
        rows = [{"id": str(n), "text": f"{texts[n % len(texts)]} {n}"} for n in ids]
        write_rows(tmp_path / "in" / f"{part:02}.{('csv', 'jsonl', 'parquet')[part % 3]}", rows)
    score_file(detector, tmp_path / "in", tmp_path / "local.jsonl")
    size = (tmp_path / "local.jsonl").stat().st_size

    def written():
        return sum(path.stat().st_size for path in tmp_path.glob(".ray.jsonl.*/ray.jsonl"))

    [node] = cluster.worker_nodes
    environment = os.environ | {"RAY_ADDRESS": cluster.address}
    arguments = command(model, tmp_path / "in", tmp_path / "ray.jsonl")
    with subprocess.Popen(arguments, env=environment) as job:
        try:
            give_up = time.monotonic() + DEADLINE
            while not (written() and scorers_on(node)):
                assert job.poll() is None, "the job ended before the second node had work"
                assert time.monotonic() < give_up
                time.sleep(0.05)
            cluster.remove_node(node, allow_graceful=False)
            assert 0 < written() < size
            assert not (tmp_path / "ray.jsonl").exists()
            assert job.wait(DEADLINE) == 0
        finally:
            job.kill()

    found = rows_of(tmp_path / "ray.jsonl")
    assert [int(row["id"]) for row in found] == list(range(FILES * ROWS_PER_FILE))
    assert found == [
        row | {name: pytest.approx(row[name], abs=1e-3) for name in ("score", "confidence")}
        for row in rows_of(tmp_path / "local.jsonl")
    ]
