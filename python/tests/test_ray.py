"""`vmaf-batch --ray`, on a head and two worker nodes."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from cluster import Cluster
from kit import INSTALLED, SLOW, batch, by_command, reports, table, timeless, wait_for, write_list

FLAGS = [*SLOW, "--fail_under=p1=10"]


@pytest.fixture(scope="module")
def cluster():
    before = attempts_to_leave_loopback()
    with Cluster() as cluster:
        cluster.workers = [cluster.add_node(), cluster.add_node()]
        yield cluster
    assert attempts_to_leave_loopback() == before


def attempts_to_leave_loopback():
    names, counts = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    return counts[names.index("OutNoRoutes")]


@pytest.fixture(scope="module")
def expected(film):
    return timeless(by_command(*film, *FLAGS))


@pytest.fixture
def start(cluster, film, tmp_path):
    drivers = []

    def start(*flags):
        command = [INSTALLED / "vmaf-batch", write_list(tmp_path, film), "--out", tmp_path, "--ray", cluster.address]
        drivers.append(subprocess.Popen([*command, *FLAGS, *flags], env=cluster.env))
        return drivers[-1]

    yield start
    for driver in drivers:
        driver.kill()


def in_mid_range(cluster, node, film):
    """The id of a process of the node that is decoding the encode for a range."""
    for pid, title in cluster.processes(node).items():
        with contextlib.suppress(OSError):
            if "score_range" in title and film[1] in [file.readlink() for file in Path(f"/proc/{pid}/fd").iterdir()]:
                return pid
    return None


def test_a_title_is_cut_over_both_nodes_and_equals_one_run(cluster, start, film, expected, tmp_path):
    driver, left = start(), set(cluster.workers)
    wait_for(lambda: left.difference_update([node for node in left if in_mid_range(cluster, node, film)]) or not left)
    assert driver.wait(300) == 0
    assert timeless(reports(tmp_path)[0]) == expected and table(tmp_path)[0]["ranges"] == "2"


def test_so_it_does_when_a_worker_is_killed(cluster, start, film, expected, tmp_path):
    driver = start("--range_frames=150")
    os.kill(wait_for(lambda: in_mid_range(cluster, cluster.workers[0], film)), signal.SIGKILL)
    assert driver.wait(300) == 0
    assert timeless(reports(tmp_path)[0]) == expected and table(tmp_path)[0]["ranges"] == "4"


def test_so_it_does_when_the_driver_is_killed_and_started_again(start, expected, tmp_path):
    driver = start("--range_frames=75")
    done = wait_for(lambda: list(tmp_path.glob(".state/ranges/*/assumed-*.json")))[0]
    driver.kill()
    driver.wait()
    assert not (tmp_path / "reports").exists()
    # The mark reaches the result only if this range is not scored again.
    part = json.loads(done.read_text())
    mark = {"kind": "other", "message": "from the first run"}
    done.write_text(json.dumps(part | {"warnings": [mark]}))
    assert start("--range_frames=75").wait(300) == 0
    assert timeless(reports(tmp_path)[0]) == expected | {"warnings": [mark]}


def test_a_list_gives_the_table_of_this_machine(cluster, clips, tmp_path):
    names = ["good.mp4", "text.mp4", "slip.mp4"]
    jobs = write_list(tmp_path, *((clips / "source.mkv", clips / name) for name in names), [clips / "good.mp4"] * 2)
    assert batch(jobs, "--out", tmp_path / "ray", "--ray", cluster.address, env=cluster.env).returncode == 1
    assert batch(jobs, "--out", tmp_path / "here").returncode == 1
    assert table(tmp_path / "ray") == table(tmp_path / "here")


def test_tasks_ask_for_a_gpu_and_outlive_its_node(cluster, start, film, expected, tmp_path):
    """The nodes only claim a GPU, so this checks where tasks go, and not what they run on."""
    first, second = cluster.add_node(gpus=1), cluster.add_node(gpus=1)
    driver = start("--range_frames=150")
    wait_for(lambda: in_mid_range(cluster, first, film))
    cluster.kill(first)
    while driver.poll() is None:
        assert not any(in_mid_range(cluster, node, film) for node in cluster.workers)
        with contextlib.suppress(subprocess.TimeoutExpired):
            driver.wait(0.1)
    cluster.kill(second)
    assert driver.returncode == 0 and table(tmp_path)[0]["ranges"] == "4"
    assert reports(tmp_path)[0]["pooled_metrics"]["vmaf"] == expected["pooled_metrics"]["vmaf"]
