"""PyTorch's tensors on a real card. These tests need no other file."""

import os

import numpy as np
import pytest
from vmaf_twin import Meter, score

COUNT, HEIGHT, WIDTH = 24, 360, 640


@pytest.fixture(scope="module")
def torch():
    lack = pytest.fail if "cuda" in os.getenv("VMAF_REQUIRE_BACKENDS", "") else pytest.skip
    module = pytest.importorskip("torch", reason="PyTorch is not installed, so no CUDA tensor can be made")
    if not module.cuda.is_available():
        lack("PyTorch finds no CUDA card")
    return module


def pair(*shape, depth=8):
    random, peak = np.random.default_rng(1), 2**depth - 1
    waves = np.sin(np.arange(np.prod(shape)).reshape(shape) / 23) * peak / 3 + peak / 2
    both = [waves + random.normal(0, peak * noise, shape) for noise in (0.01, 0.04)]
    return [one.clip(0, peak).astype(np.uint8 if depth == 8 else np.int16) for one in both]


def check(result, arrays, frame_import, **options):
    assert (result.receipt["backend_used"], result.receipt["frame_import"]) == ("cuda", frame_import)
    assert len(result.frames) == COUNT
    assert result.frames == score(*arrays, backend="cpu", **options).frames


@pytest.mark.parametrize("depth", [8, 10])
def test_luma_is_read_in_place(torch, depth):
    arrays = pair(COUNT, HEIGHT, WIDTH, depth=depth)
    tensors = [torch.from_numpy(one).cuda() for one in arrays]
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    check(score(*tensors, bitdepth=depth), arrays, "direct", bitdepth=depth)
    assert torch.cuda.max_memory_allocated() == before


def test_cropped_views_of_planes_are_read_in_place(torch):
    sizes = [(HEIGHT, WIDTH), (HEIGHT // 2, WIDTH // 2), (HEIGHT // 2, WIDTH // 2)]
    videos = list(zip(*(pair(COUNT, height + 2, width + 7) for height, width in sizes), strict=True))
    arrays = [tuple(plane[:, 2:, 3:-4] for plane in video) for video in videos]
    tensors = [tuple(torch.from_numpy(plane).cuda()[:, 2:, 3:-4] for plane in video) for video in videos]
    check(score(*tensors, features=["psnr"]), arrays, "direct", features=["psnr"])


def test_rgb_stays_on_the_card(torch):
    arrays = pair(COUNT, 3, HEIGHT, WIDTH)
    planar = [torch.from_numpy(one).cuda() for one in arrays]
    check(score(*planar), arrays, "direct")
    check(score(*(one.permute(0, 2, 3, 1).contiguous() for one in planar)), arrays, "device-copy")


def test_a_stream_waits_for_torchs_work_and_gives_its_tensors_back(torch):
    arrays = pair(COUNT, HEIGHT, WIDTH)
    sources = [torch.from_numpy(one).cuda() for one in arrays]
    torch.cuda.synchronize()
    before = torch.cuda.memory_allocated()
    with Meter() as meter, torch.cuda.stream(torch.cuda.Stream()):
        for number in range(COUNT):
            # The copies are still queued when the frames are pushed.
            torch.cuda._sleep(20_000_000)
            meter.push(*(source[number].clone() for source in sources))
    check(meter.finish(), arrays, "direct")
    assert torch.cuda.memory_allocated() == before
