"""`score` on paths, and its results."""

import logging
import math
import os
import shutil
import signal
import subprocess
import threading

import numpy as np
import pytest
import vmaf_twin
from kit import STAGED, by_command, scores, timeless
from vmaf_twin import read_report, score


def test_a_pair_has_the_commands_report(clips):
    pair = clips / "source.mkv", str(clips / "late.mp4")
    result = score(*pair, models=["vmaf_v0.6.1", "vmaf_v0.6.1neg"], features=["psnr"], backend="cpu", fail_under=99)
    expected = by_command(*pair, "-m", "vmaf_v0.6.1", "-m", "vmaf_v0.6.1neg", "--feature=psnr", "--fail_under=99")
    assert timeless(result.report) == timeless(expected)
    assert result.pooled == expected["pooled_metrics"]
    assert [warning["kind"] for warning in result.warnings] == ["unmatched-frames"]
    assert result.receipt["backend_used"] == "cpu"
    assert result.complete and not result.passed
    frames = result.to_pandas()
    assert list(frames["psnr_y"]) == [frame["metrics"]["psnr_y"] for frame in expected["frames"]]
    assert (frames.index.name, frames["reference_frame"][0], len(frames)) == ("frame", 3, 55)


def test_options_are_the_commands_flags(clips):
    pair = clips / "source.mkv", clips / "good.mp4"
    result = score(*pair, frames=range(10, 20), scale=(96, 54), models=[], features="psnr", backend="cpu")
    assert scores(result.report) == scores(by_command(*pair, "--frames=10:20", "--scale=96x54", "-n", "--feature=psnr"))


def test_one_video_is_inspected(clips):
    result = score(None, clips / "good.mp4", features=["siti"], backend="cpu")
    assert scores(result.report) == scores(by_command("inspect", clips / "good.mp4", "--feature=siti"))


def test_a_bad_encode_among_several_fails_alone(clips, caplog):
    names = ["good.mp4", "text.mp4", "small.mp4"]
    results = score(clips / "source.mkv", (clips / name for name in names), backend="cpu")
    assert [result.complete for result in results] == [True, False, True]
    assert scores(results[2].report) == scores(by_command(clips / "source.mkv", clips / "small.mp4"))
    assert results.to_pandas()["vmaf"][0] == results[0].pooled["vmaf"]["mean"]
    assert any(record.levelno == logging.WARNING and "text.mp4" in record.message for record in caplog.records)
    assert "text.mp4" in results._repr_html_()
    assert results[1].to_pandas().empty and results.to_pandas().columns[0] == "name"


def test_encodes_may_be_an_array_of_names_but_no_dict(clips):
    source, encode = clips / "source.mkv", str(clips / "good.mp4")
    assert [one.pooled for one in score(source, np.array([encode]))] == [score(source, encode).pooled]
    with pytest.raises(TypeError, match="as a list"):
        score(source, {"good": encode})
    with pytest.raises(vmaf_twin.InputError, match="no distorted video"):
        score(source, None)


@pytest.mark.parametrize(
    ("name", "options", "kind", "cause"),
    [
        ("missing.mp4", {}, vmaf_twin.InputError, "missing.mp4.*No such file"),
        ("text.mp4", {}, vmaf_twin.InputError, "not a video"),
        ("other.mkv", {}, vmaf_twin.InputError, "different things"),
        ("good.mp4", {"models": ["vmaf_v9"]}, vmaf_twin.OptionError, "vmaf_v9"),
        ("good.mp4", {"features": ["psnrr"]}, vmaf_twin.OptionError, "psnrr"),
        ("good.mp4", {"subsample": "often"}, vmaf_twin.OptionError, "often.*subsample"),
        ("good.mp4", {"backend": "cuda", "device": "no such card"}, vmaf_twin.DeviceError, "cuda"),
        ("good.mp4", {"modles": []}, TypeError, "modles"),
        ("good.mp4", {"features": {"psnr": {"enable_apsnr": True}}}, TypeError, "not a dict"),
    ],
)
def test_exceptions_are_typed_and_name_the_cause(clips, name, options, kind, cause):
    with pytest.raises(kind, match=cause):
        score(clips / "source.mkv", clips / name, **options)


def test_a_damaged_file_raises_with_its_scores(clips):
    with pytest.raises(vmaf_twin.DamagedInputError, match=r"cut\.mp4") as raised:
        score(clips / "source.mkv", clips / "cut.mp4")
    assert not raised.value.result.complete
    assert 20 < len(raised.value.result.frames) < 60


def test_ctrl_c_stops_it_and_other_threads_run_meanwhile(film):
    seen, has_begun = [], threading.Event()

    def note(done, total):
        seen.append((done, total))
        if done:
            has_begun.set()

    thread = threading.Thread(target=lambda: has_begun.wait(60) and os.kill(os.getpid(), signal.SIGINT))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        thread.start()
        with pytest.raises(KeyboardInterrupt):
            score(*film, features=["ssimulacra2"], threads=1, backend="cpu", progress=note)
    finally:
        thread.join()
        signal.signal(signal.SIGINT, before)
    assert 0 < seen[-1][0] < seen[-1][1] == 600
    assert len(score(*film, frames="0:5", pairing="order").frames) == 5


def test_it_prints_nothing_but_a_bar_that_was_asked_for(clips, capfd):
    score(clips / "source.mkv", clips / "good.mp4")
    assert capfd.readouterr() == ("", "")
    score(clips / "source.mkv", clips / "good.mp4", progress=True)
    assert "frames" in capfd.readouterr().err


@pytest.mark.parametrize("ending", ["json", "jsonl", "xml", "csv"])
def test_each_format_is_read(clips, tmp_path, ending):
    pair, path = [clips / "source.mkv", clips / "good.mp4"], tmp_path / f"report.{ending}"
    subprocess.run([STAGED / "vmaf", *pair, "-q", "--backend=cpu", "--precision=max", "-o", path], check=True)
    assert read_report(path).pooled == score(*pair, backend="cpu").pooled


def test_what_is_saved_reads_back_even_if_infinite(clips, tmp_path):
    result = score(clips / "good.mp4", clips / "good.mp4", features=["ciede"], frames="0:3")
    assert result.pooled["ciede2000"]["mean"] == result.frames[0]["ciede2000"] == math.inf
    result.save(tmp_path / "report.json")
    assert read_report(tmp_path / "report.json").frames == result.frames
    with pytest.raises(vmaf_twin.InputError, match=r"text\.mp4"):
        read_report(clips / "text.mp4")


def test_a_notebook_gets_a_plot_and_names_stay_text(clips, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(clips / "good.mp4", "-<b>&.mp4")
    result = score(clips / "source.mkv", "-<b>&.mp4")
    html = result._repr_html_()
    assert "&lt;b&gt;&amp;.mp4" in html and "<b>" not in html and "data:image/svg+xml" in html
    mean = f"{result.pooled['vmaf']['mean']:.3f}"
    assert mean in html and mean in repr(result)
