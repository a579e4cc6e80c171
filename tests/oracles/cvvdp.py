"""ColorVideoVDP by its authors' package: each frame's score and the clip's, or the last heat map."""

import numpy as np
import pycvvdp
import torch
from pycvvdp.display_model import vvdp_display_photo_eotf, vvdp_display_photometry
from pycvvdp.video_source_file import video_reader_yuv_pytorch

import clip
import light

SPACES = {"smpte2084": "BT.2020-PQ", "arib-std-b67": "BT.2020-HLG"}
pictures = clip.read()


def signal(planes: clip.Planes) -> torch.Tensor:
    """By the package's reader of video files, where that knows the format."""
    (height, width), chroma = planes[0].shape, planes[1].shape
    if pictures.color["range"] == "full" or height % 2 or width % 2:
        return torch.from_numpy(light.signal(pictures, planes)).float()
    reader = video_reader_yuv_pytorch.__new__(video_reader_yuv_pytorch)
    subsampling = {1: "444", 2: "422", 4: "420"}[planes[0].size // planes[1].size]
    vars(reader).update(height=height, width=width, y_pixels=planes[0].size, uv_pixels=planes[1].size)
    vars(reader).update(uv_shape=chroma, chroma_ss=subsampling, bit_depth=pictures.depth)
    vars(reader).update(color_space=pictures.color["matrix"], process=None)
    rgb: torch.Tensor = reader.unpack(np.concatenate([plane.ravel() for plane in planes]), torch.device("cpu"))
    return rgb


space = SPACES.get(pictures.color["transfer"] or "", "sRGB")
name = pictures.options.get("display", "standard_4k" if space == "sRGB" else "standard_hdr_pq")
# The package ties a signal to each display, whereas we follow the pictures' tags.
screen = vvdp_display_photometry.load(name, [])
photometry = vvdp_display_photo_eotf(screen.Y_peak, screen.contrast, space, E_ambient=screen.E_ambient)
wants_map = "maps" in pictures.options
metric = pycvvdp.cvvdp(name, photometry, heatmap="raw" if wants_map else None, device=torch.device("cpu"), quiet=True)
reference, distorted = (torch.stack([signal(pair[side]) for pair in pictures.pairs]) for side in (0, 1))
rate = float(pictures.options.get("frame_rate", pictures.rate))
score, details = metric.predict(distorted, reference, dim_order="FHWC", frames_per_second=rate)
if wants_map:
    cells = torch.nn.functional.avg_pool2d(10 * details["heatmap"][0, 0, -1:].float(), 8, ceil_mode=True)
    clip.report({"map": cells.ravel().numpy().astype(float).round(3).tolist()})
else:
    # A frame's score is that of a clip in which every frame is like it.
    bands = torch.from_numpy(details["Q_per_ch"])
    frames = [metric.do_pooling_and_jods(frame.expand_as(bands)) for frame in bands.split(1, dim=2)]
    clip.report({"cvvdp": frames, "clip_cvvdp": [score]})
