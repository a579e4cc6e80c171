"""Clips for the tests, which run on the installed wheel."""

import pytest
from kit import ffmpeg


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    x264 = "-c:v libx264 -preset veryfast -g 12"
    for command in [
        "-f lavfi -i testsrc2=s=192x108:r=25 -frames:v 60 -pix_fmt yuv420p -c:v ffv1 source.mkv",
        f"-i source.mkv {x264} -crf 25 good.mp4",
        f"-i source.mkv {x264} -crf 40 -s 128x72 small.mp4",
        f"-i source.mkv {x264} -vf select='gte(n\\,3)*lt(n\\,58)',setpts=N/25/TB late.mp4",
        f"-i source.mkv {x264} -vf select='not(between(n\\,40\\,42))',setpts=N/25/TB slip.mp4",
        f"-i source.mkv {x264} -vf framestep=2 half.mp4",
        f"-i source.mkv {x264} -movflags faststart whole.mp4",
        "-f lavfi -i color=c=gray:s=192x108,noise=alls=100:allf=t+u,gblur=sigma=4 -frames:v 30 -c:v ffv1 other.mkv",
    ]:
        ffmpeg(command, folder)
    whole = (folder / "whole.mp4").read_bytes()
    (folder / "cut.mp4").write_bytes(whole[: len(whole) * 3 // 4])
    (folder / "text.mp4").write_text("not a video")
    return folder


@pytest.fixture(scope="session")
def film(tmp_path_factory):
    """A pair that takes some seconds with `kit.SLOW`."""
    folder = tmp_path_factory.mktemp("film")
    x264 = "-c:v libx264 -preset ultrafast -g 25"
    ffmpeg(f"-f lavfi -i testsrc2=s=320x180:r=25 -frames:v 600 -pix_fmt yuv420p {x264} -crf 12 source.mp4", folder)
    ffmpeg(f"-i source.mp4 {x264} -crf 32 encode.mp4", folder)
    return folder / "source.mp4", folder / "encode.mp4"
