"""Runs the programs that the tests need."""

import csv
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STAGED = Path(__file__).resolve().parents[2] / "target/stage/bin"
INSTALLED = Path(sys.executable).parent
SLOW = ["--feature=ssimulacra2"]


def ffmpeg(arguments, folder):
    command = [STAGED / "ffmpeg", "-nostdin", "-v", "error", "-y", *arguments.split()]
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout


def by_command(*arguments, program=STAGED / "vmaf"):
    """The JSON report of the command that is not the wheel's."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        subprocess.run([program, *arguments, "-q", "--backend=cpu", "--precision=max", "-o", report], check=False)
        return json.loads(report.read_text())


def timeless(report):
    return {name: value for name, value in report.items() if name != "fps"}


def scores(report):
    assert report["frames"]
    return [frame["metrics"] for frame in report["frames"]], report["pooled_metrics"], report["aggregate_metrics"]


def batch(*arguments, **how):
    command = [INSTALLED / "vmaf-batch", "--backend=cpu", *arguments]
    return subprocess.run(command, check=False, capture_output=True, text=True, timeout=300, **how)


def write_list(folder, *pairs):
    with open(folder / "jobs.csv", "w", newline="") as file:
        csv.writer(file).writerows([("reference", "distorted"), *pairs])
    return folder / "jobs.csv"


def table(out):
    with open(out / "results.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def reports(out):
    return [json.loads((out / row["report"]).read_text()) for row in table(out)]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return found
