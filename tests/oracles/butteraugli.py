"""Each pair's distances, by `butteraugli_main` of libjxl 0.11. Debian 13 has it in libjxl-devtools."""

import subprocess
import tempfile
from pathlib import Path

import colour
import numpy as np

import clip
import light

pictures = clip.read()
is_hdr = pictures.color["transfer"] in ("smpte2084", "arib-std-b67")
if is_hdr:
    # Light is absolute, so any unit will do if the tool is told of it.
    unit = target = 10_000.0
else:
    pictures.color["transfer"] = "iec61966-2-1"
    unit, target = light.SDR_WHITE, float(pictures.options.get("intensity_target", 80))
space = colour.RGB_COLOURSPACES["ITU-R BT.709"]
to_xyz = colour.normalised_primary_matrix(space.primaries, space.whitepoint)


def write(file: Path, planes: clip.Planes) -> Path:
    """As linear sRGB in a PFM file, whose rows go upwards. Colours outside that gamut have negative values."""
    rgb = light.xyz(pictures, planes) @ np.linalg.inv(to_xyz).T / unit
    file.write_bytes(f"PF\n{rgb.shape[1]} {rgb.shape[0]}\n-1.0\n".encode() + rgb[::-1].astype("<f4").tobytes())
    return file


norms, maxima = [], []
with tempfile.TemporaryDirectory() as folder:
    for pair in pictures.pairs:
        files = [str(write(Path(folder, f"{side}.pfm"), planes)) for side, planes in enumerate(pair)]
        options = ["--colorspace", "RGB_D65_SRG_Rel_Lin", "--intensity_target", str(target)]
        largest, _, norm = subprocess.check_output(["butteraugli_main", *files, *options], text=True).split()
        norms.append(norm)
        maxima.append(largest)
clip.report({"butteraugli_3norm": norms, "butteraugli_max": maxima})
