"""From samples to light, by colour-science."""

import colour
import numpy as np
from scipy import ndimage

from clip import Array, Clip, Planes

WEIGHTS = {None: "ITU-R BT.709", "bt709": "ITU-R BT.709", "bt470bg": "ITU-R BT.601", "bt2020nc": "ITU-R BT.2020"}
SPACES = {**WEIGHTS, "bt470bg": "ITU-R BT.470 - 625", "bt2020": "ITU-R BT.2020", "smpte432": "Display P3"}
SDR_WHITE = 100


def signal(clip: Clip, planes: Planes) -> Array:
    """R'G'B' from 0 to 1, with chroma interpolated between the centres of its samples."""
    height, width = planes[0].shape

    def enlarged(plane: Array) -> Array:
        factors = [1 + (part < whole) for part, whole in zip(plane.shape, (height, width), strict=True)]
        large: Array = ndimage.zoom(plane.astype(float), factors, order=1, mode="nearest", grid_mode=True)
        return large[:height, :width]

    samples = np.stack([enlarged(plane) for plane in planes], axis=-1)
    if clip.color["matrix"] == "gbr":
        return np.asarray(samples[..., [2, 0, 1]] / (2**clip.depth - 1))
    step = 2 ** (clip.depth - 8)
    is_full = clip.color["range"] == "full"
    zeros = np.array([0 if is_full else 16, 128, 128]) * step
    spans = 2**clip.depth - 1 if is_full else np.array([219, 224, 224]) * step
    weights = colour.WEIGHTS_YCBCR[WEIGHTS[clip.color["matrix"]]]
    return np.asarray(np.clip((samples - zeros) / spans @ colour.matrix_YCbCr(weights).T, 0, 1))


def xyz(clip: Clip, planes: Planes) -> Array:
    """In cd/m², on the reference displays of BT.1886 and BT.2100."""
    rgb = signal(clip, planes)
    match clip.color["transfer"]:
        case "smpte2084":
            light = colour.models.eotf_BT2100_PQ(rgb)
        case "arib-std-b67":
            light = np.nan_to_num(colour.models.eotf_BT2100_HLG(rgb, L_B=0, L_W=1000))
        case "iec61966-2-1":
            light = SDR_WHITE * colour.models.eotf_sRGB(rgb)
        case _:
            light = colour.models.eotf_BT1886(rgb, L_B=0, L_W=SDR_WHITE)
    space = colour.RGB_COLOURSPACES[SPACES[clip.color["primaries"]]]
    return np.asarray(light @ colour.normalised_primary_matrix(space.primaries, space.whitepoint).T)
