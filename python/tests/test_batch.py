"""`vmaf-batch` on this machine."""

import http.server
import json
import os
import shutil
import signal
import subprocess
import threading
from functools import partial
from pathlib import Path

import pyarrow.parquet
import pytest
from kit import INSTALLED, SLOW, batch, by_command, reports, scores, table, timeless, wait_for, write_list


def test_each_job_has_the_commands_report_and_a_bad_file_fails_alone(clips, tmp_path):
    names = ["good.mp4", "missing.mp4", "slip.mp4", "cut.mp4", "other.mkv", "small.mp4", "good.mp4"]
    pairs = [(clips / "source.mkv", clips / name) for name in names]
    run = batch(write_list(tmp_path, *pairs, (clips / "source.mkv", "")), "--out", tmp_path / "out", "--feature=psnr")
    rows = table(tmp_path / "out")
    assert run.returncode == 1
    assert [row["status"] for row in rows] == ["ok", "failed", "ok", "failed", "failed", "ok", "ok", "failed"]
    for position, cause in {1: "No such file", 3: "cut.mp4", 4: "different things", 7: "line 9"}.items():
        assert cause in rows[position]["error"] and rows[position]["error"] in run.stderr
    for position in (0, 2, 5):
        expected = by_command(*pairs[position], "--feature=psnr")
        stored = json.loads((tmp_path / "out" / rows[position]["report"]).read_text())
        assert timeless(stored) == timeless(expected)
        assert float(rows[position]["psnr_y_p5"]) == expected["pooled_metrics"]["psnr_y"]["p5"]
    parquet = pyarrow.parquet.read_table(tmp_path / "out/results.parquet").to_pylist()
    assert [row["vmaf"] for row in parquet] == [float(row["vmaf"]) if row["vmaf"] else None for row in rows]


def test_gates_and_bad_flags_have_their_exit_codes(clips, tmp_path):
    jobs = write_list(tmp_path, *((clips / "source.mkv", clips / name) for name in ["good.mp4", "small.mp4"]))
    for _ in range(2):
        assert batch(jobs, "--out", tmp_path / "out", "--fail-under", "70").returncode == 103
        assert [row["status"] for row in table(tmp_path / "out")] == ["ok", "gate_failed"]
    run = batch(jobs, "--out", tmp_path / "none", "--feature=psnrr")
    assert run.returncode == 2 and "psnrr" in run.stderr and not (tmp_path / "none").exists()


@pytest.fixture
def served(clips):
    """The clips over HTTP, and the paths of the requests that were for more than a byte."""
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            if self.headers["Range"] != "bytes=0-0":
                requests.append(self.path)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=clips)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def test_jobs_share_their_references_decode_and_urls_resume(clips, served, tmp_path):
    url, requests = served
    shutil.copy(clips / "whole.mp4", tmp_path / "copy.mp4")
    source, encodes = f"{url}/source.mkv?token=secret", [clips / "whole.mp4", tmp_path / "copy.mp4"]
    jobs = write_list(tmp_path, (source, encodes[0]), (clips / "good.mp4", clips / "good.mp4"), (source, encodes[1]))
    for _ in range(2):
        assert batch(jobs, "--out", tmp_path / "out").returncode == 0
        assert requests == ["/source.mkv?token=secret"]
    assert scores(reports(tmp_path / "out")[2]) == scores(by_command(clips / "source.mkv", encodes[0]))
    assert "secret" not in (tmp_path / "out/results.csv").read_text()


def test_only_what_has_changed_is_scored_again(clips, tmp_path):
    names = [f"{letter}.mp4" for letter in "abcde"]
    for name in names:
        shutil.copy(clips / "good.mp4", tmp_path / name)
    jobs, out = write_list(tmp_path, *((clips / "source.mkv", name) for name in names)), tmp_path / "out"

    def written(*flags):
        before = {path: path.stat().st_mtime_ns for path in out.glob("reports/*")}
        batch(jobs, "--out", out, *flags)
        return "".join(
            sorted(path.name[0] for path in out.glob("reports/*") if path.stat().st_mtime_ns != before.get(path))
        )

    assert written() == "abcde"
    first = table(out)
    assert written("--threads=1") == "" and table(out) == first
    shutil.copy(clips / "small.mp4", tmp_path / "a.mp4")
    (out / first[1]["report"]).write_text("{")
    (out / first[2]["report"]).unlink()
    shutil.copy(clips / "cut.mp4", tmp_path / "d.mp4")
    assert written() == "abcd"
    assert written() == "d"
    assert written("--subsample=3") == "abcde"
    (tmp_path / "e.mp4").unlink()
    assert written("--subsample=3") == "d" and not (out / first[4]["report"]).exists()


@pytest.mark.parametrize("stand_in", ["text.mp4", "cut.mp4"])
def test_a_fault_that_passes_loses_no_report(clips, tmp_path, stand_in):
    encode = Path(shutil.copy(clips / "whole.mp4", tmp_path))
    jobs, out = write_list(tmp_path, (clips / "source.mkv", encode)), tmp_path / "out"
    assert batch(jobs, "--out", out).returncode == 0
    first = table(out), reports(out)
    encode.rename(tmp_path / "away")
    shutil.copy(clips / stand_in, encode)
    for _ in range(2):
        assert batch(jobs, "--out", out).returncode != 0
        assert first[1][0] not in [json.loads(path.read_text()) for path in out.glob("reports/*")]
    (tmp_path / "away").replace(encode)
    assert "1 skipped" in batch(jobs, "--out", out).stderr
    assert (table(out), reports(out)) == first


def test_an_interrupted_batch_writes_its_table_and_keeps_others_out(clips, film, tmp_path):
    jobs, out = write_list(tmp_path, (clips / "source.mkv", clips / "good.mp4"), film), tmp_path / "out"
    flags = [*SLOW, "--feature=butteraugli", "--feature=cvvdp", "--threads=1", "--jobs=1", "--backend=cpu"]
    run = subprocess.Popen([INSTALLED / "vmaf-batch", jobs, "--out", out, *flags])
    wait_for(lambda: list(out.glob(".state/done/good*")))
    assert "another vmaf-batch" in batch(jobs, "--out", out).stderr
    run.send_signal(signal.SIGTERM)
    assert run.wait(60) == 130
    assert [row["status"] for row in table(out)] == ["ok", "pending"]


def test_ctrl_c_among_many_quick_jobs_writes_the_table(clips, tmp_path):
    missing = [(f"{number}.mkv", "missing.mp4") for number in range(20_000)]
    jobs = write_list(tmp_path, (clips / "source.mkv", clips / "good.mp4"), *missing)
    command = [INSTALLED / "vmaf-batch", jobs, "--out", tmp_path, "--backend=cpu", "--jobs=1"]
    run = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    try:
        wait_for(lambda: list(tmp_path.glob(".state/done/good*")))
        run.send_signal(signal.SIGINT)
        assert run.wait(60) == 130
    finally:
        run.kill()
    rows = table(tmp_path)
    assert len(rows) == 20_001 and rows[-1]["status"] == "pending"


def test_two_folders_are_matched_by_name(clips, tmp_path):
    files = {"ref/a.mkv": "source.mkv", "ref/lone.mkv": "source.mkv", "enc/a.mp4": "good.mp4"}
    files |= {"enc/low/a.mp4": "small.mp4", os.fsdecode(b"enc/\xff.mp4"): "good.mp4", "enc/notes.txt": "text.mp4"}
    for name, clip in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        shutil.copy(clips / clip, tmp_path / name)
    assert batch("ref", "enc", "--out", "enc/out", cwd=tmp_path).returncode == 1
    assert [(row["reference"], row["distorted"], row["status"]) for row in table(tmp_path / "enc/out")] == [
        ("ref/a.mkv", "enc/a.mp4", "ok"),
        ("", "enc/\\udcff.mp4", "failed"),
        ("ref/a.mkv", "enc/low/a.mp4", "ok"),
        ("ref/lone.mkv", "", "failed"),
    ]


def test_linked_folders_are_searched_and_sound_and_subtitles_are_not(clips, tmp_path):
    for folder, clip in [("ref", "source.mkv"), ("enc", "good.mp4")]:
        store = tmp_path / f"{folder}-store"
        store.mkdir()
        for name in [f"a{Path(clip).suffix}", "a.AAC", "a.ass"]:
            shutil.copy(clips / clip, store / name)
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "linked").symlink_to(store)
        (store / "loop").symlink_to(tmp_path / folder)
    assert batch("ref", "enc", "--out", "out", cwd=tmp_path).returncode == 0
    [row] = table(tmp_path / "out")
    assert (row["reference"], row["distorted"]) == ("ref/linked/a.mkv", "enc/linked/a.mp4")


@pytest.mark.parametrize("flags", [[], ["--pairing=order"]])
def test_ranges_equal_one_run_whatever_the_pairing(clips, tmp_path, flags):
    names = ["good.mp4", "small.mp4", "late.mp4", "slip.mp4", "half.mp4"][: 2 if flags else None]
    pairs = [(clips / "source.mkv", clips / name) for name in names]
    flags = [*flags, "--feature=psnr=enable_apsnr=true", "--fail_under=p5=60"]
    assert batch(write_list(tmp_path, *pairs), "--out", tmp_path, "--range_frames=14", *flags).returncode == 103
    for pair, report in zip(pairs, reports(tmp_path), strict=True):
        assert timeless(report) == timeless(by_command(*pair, *flags))
    assert [row["ranges"] for row in table(tmp_path)] == ["5", "5", "4", "5", "3"][: len(pairs)]


def test_a_damaged_title_is_not_left_in_ranges(clips, tmp_path):
    jobs = write_list(tmp_path, (clips / "source.mkv", clips / "cut.mp4"))
    assert batch(jobs, "--out", tmp_path, "--range_frames=14").returncode == 102
    assert reports(tmp_path)[0]["complete"] is False


def test_a_missing_encode_does_not_keep_the_others_from_being_cut(clips, tmp_path):
    jobs = write_list(tmp_path, *((clips / "source.mkv", clips / name) for name in ["missing.mp4", "good.mp4"]))
    assert batch(jobs, "--out", tmp_path, "--range_frames=14").returncode == 1
    assert [(row["status"], row["ranges"]) for row in table(tmp_path)] == [("failed", ""), ("ok", "5")]
