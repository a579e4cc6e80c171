"""`score` and `Meter` on arrays."""

import numpy as np
import pytest
import vmaf_twin
from kit import by_command, ffmpeg, scores
from vmaf_twin import Meter, score

COUNT, HEIGHT, WIDTH = 12, 108, 192
NAMES = ["source.mkv", "good.mp4"]


def raw(clips, tmp_path, pixel_format, dtype=np.uint8):
    """Both videos as rows of samples, and as files without loss."""
    arrays, files = [], [tmp_path / f"{name}.nut" for name in NAMES]
    for name, file in zip(NAMES, files, strict=True):
        ffmpeg(f"-i {name} -frames:v {COUNT} -pix_fmt {pixel_format} -c:v rawvideo {file}", clips)
        arrays.append(np.frombuffer(ffmpeg(f"-i {file} -c copy -f rawvideo -", clips), dtype).reshape(COUNT, -1))
    return arrays, files


def planes(samples, height=HEIGHT // 2, width=WIDTH // 2):
    y, u, v = np.split(samples, [HEIGHT * WIDTH, HEIGHT * WIDTH + height * width], axis=1)
    return y.reshape(COUNT, HEIGHT, WIDTH), u.reshape(COUNT, height, width), v.reshape(COUNT, height, width)


@pytest.fixture
def luma(clips, tmp_path):
    return [planes(samples)[0] for samples in raw(clips, tmp_path, "yuv420p")[0]]


def test_luma_has_the_commands_bits(clips, tmp_path):
    arrays, files = raw(clips, tmp_path, "yuv420p")
    assert scores(score(*(planes(one)[0] for one in arrays), backend="cpu").report) == scores(by_command(*files))


@pytest.mark.parametrize(
    ("pixel_format", "depth", "chroma"),
    [("yuv420p", 8, (54, 96)), ("yuv422p10le", 10, (108, 96)), ("yuv444p", 8, (108, 192))],
)
def test_planes_have_the_commands_bits(clips, tmp_path, pixel_format, depth, chroma):
    arrays, files = raw(clips, tmp_path, pixel_format, np.uint8 if depth == 8 else np.uint16)
    result = score(*(planes(one, *chroma) for one in arrays), features=["psnr"], bitdepth=depth, backend="cpu")
    assert scores(result.report) == scores(by_command(*files, "--feature=psnr"))


def test_rgb_has_the_commands_bits_in_either_order_of_axes(clips, tmp_path):
    arrays, files = raw(clips, tmp_path, "rgb24")
    expected = scores(by_command(*files, "--feature=psnr"))
    last = [one.reshape(COUNT, HEIGHT, WIDTH, 3) for one in arrays]
    for pair in [last, [one.transpose(0, 3, 1, 2) for one in last], [list(one) for one in last]]:
        assert scores(score(*pair, features=["psnr"], backend="cpu").report) == expected


def test_a_stream_equals_the_whole_even_if_its_buffers_are_used_again(luma):
    whole, buffers, early = score(*luma, backend="cpu"), np.empty((2, HEIGHT, WIDTH), np.uint8), []
    with Meter(backend="cpu", threads=1) as meter:
        for pair in zip(*luma, strict=True):
            buffers[:] = pair
            early += meter.push(*buffers)
    assert scores(meter.finish().report) == scores(whole.report)
    assert early and [frame["vmaf"] for frame in early] == [frame["vmaf"] for frame in whole.frames[: len(early)]]
    with pytest.raises(vmaf_twin.Error, match="finished"):
        meter.push(*buffers)


def test_iterables_and_other_dlpack_arrays_are_taken(luma):
    class Tensor:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    result = score(iter(luma[0]), [Tensor(part.copy()) for part in np.split(luma[1], 3)], backend="cpu")
    assert scores(result.report) == scores(score(*luma, backend="cpu").report)


def test_several_arrays_score_as_each_alone(luma):
    encodes = [luma[1], luma[1][:, ::2, ::2]]
    results = score(luma[0], encodes, backend="cpu")
    assert [scores(one.report) for one in results] == [
        scores(score(luma[0], one, backend="cpu").report) for one in encodes
    ]


def test_other_lengths_give_a_warning_and_the_rate_gives_times(luma):
    result = score(luma[0], luma[1][:8], fps=50)
    assert "frame-counts" in [warning["kind"] for warning in result.warnings]
    assert [frame["time"] for frame in result.frames] == [number / 50 for number in range(8)]
    assert len(score(None, luma[1], features=["siti"]).frames) == COUNT


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda luma: luma / 255, {}, "float64"),
        (lambda luma: luma.astype(np.uint16), {}, "needs a bitdepth"),
        (lambda luma: luma.astype(np.uint16) << 8, {"bitdepth": 10}, "does not fit in 10 bits"),
        (lambda luma: luma.ravel(), {}, "shape"),
        (lambda luma: np.stack([luma] * 4, axis=-1), {}, "shape"),
        (lambda luma: (luma, luma[:, :30], luma[:, :30]), {}, "are not Y, U and V"),
        (lambda luma: (luma, luma[1:], luma), {}, "one N"),
        (lambda luma: [luma, luma[:, ::2, ::2], luma[:, ::2, ::2]], {}, "as a tuple"),
        (lambda luma: luma[:0], {}, "no frames"),
    ],
)
def test_bad_arrays_name_the_cause(luma, change, options, cause):
    with pytest.raises(vmaf_twin.InputError, match=cause):
        score(*map(change, luma), **options)


@pytest.mark.parametrize(
    ("change", "options", "frames", "cause"),
    [
        (lambda luma: np.stack([luma[0]] * 3), {}, 3, "for RGB, pass picture[None]"),
        (lambda luma: [luma, luma, luma], {}, 3 * COUNT, "give Y, U and V as a tuple"),
        (lambda luma: luma.astype(np.uint16), {"bitdepth": 10}, COUNT, "fewer bits than bitdepth=10"),
        (lambda luma: luma.astype(np.uint16) << 2, {"bitdepth": 16}, COUNT, "fewer bits than bitdepth=16"),
    ],
)
def test_arrays_that_may_be_misread_give_a_warning(luma, change, options, frames, cause):
    result = score(*map(change, luma), **options)
    assert len(result.frames) == frames
    assert sum(cause in warning["message"] for warning in result.warnings) == 2


def test_arrays_that_are_clear_give_none(luma):
    assert not score(*(one.astype(np.uint16) << 2 for one in luma), bitdepth=10).warnings
    assert not score(*([one[:9], one[9:]] for one in luma)).warnings
    assert not score(*(one[:3, :, :, None] for one in luma)).warnings


def test_several_arrays_without_a_reference_are_not_joined(luma):
    results = score(None, luma, features=["siti"])
    assert [one.pooled for one in results] == [score(None, one, features=["siti"]).pooled for one in luma]


def test_an_empty_encode_among_several_has_not_passed(luma):
    assert [one.passed for one in score(luma[0], [luma[1], luma[1][:0]])] == [True, False]


def test_a_stream_takes_nothing_after_a_push_that_left_it_out_of_step(luma):
    reference, distorted = ([(frame, frame, frame) for frame in one] for one in luma)
    meter = Meter(backend="cpu")
    meter.push(reference[:4], distorted[:4])
    with pytest.raises(vmaf_twin.InputError):
        meter.push(reference[4], (luma[1][4], luma[1][4] / 2, luma[1][4]))
    with pytest.raises(vmaf_twin.Error, match="wrong partners"):
        meter.push(reference[5:], distorted[5:])
    assert len(meter.finish().frames) == 4
