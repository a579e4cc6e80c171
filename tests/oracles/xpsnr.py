"""The XPSNR of each pair and of the clip, by FFmpeg's filter, whose first input is the reference."""

import re

import clip
import ffmpeg

pictures = clip.read()
inputs = [[pair[side] for pair in pictures.pairs] for side in (0, 1)]
rate = float(pictures.options.get("frame_rate", pictures.rate))
log = ffmpeg.log_of("xpsnr,metadata=print", inputs, pictures.depth, rate)
figures = {}
for plane in "yuv"[: len(inputs[0][0])]:
    figures[f"xpsnr_{plane}"] = re.findall(rf"lavfi\.xpsnr\.xpsnr\.{plane}=(\S+)", log)
    figures[f"clip_xpsnr_{plane}"] = re.findall(rf"XPSNR .* {plane}: (\S+)", log)
clip.report(figures)
