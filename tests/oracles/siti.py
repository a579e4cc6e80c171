"""The SI and TI of each distorted picture, by siti-tools."""

from siti_tools import siti

import clip

pictures = clip.read()
options, transfer = pictures.options, pictures.color.get("transfer") or ""
is_full = pictures.color.get("range") == "full"
lumas = [distorted[0].astype(int) for _, distorted in pictures.pairs]
if not is_full:
    # The tool refuses samples beyond black and white.
    lumas = [luma.clip(16 << pictures.depth - 8, 235 << pictures.depth - 8) for luma in lumas]
siti.read_container = lambda _: lumas
calculator = siti.SiTiCalculator(
    hdr_mode=siti.HdrMode({"smpte2084": "hdr10", "arib-std-b67": "hlg"}.get(transfer, "sdr")),
    bit_depth=pictures.depth,
    color_range=siti.ColorRange("full" if is_full else "limited"),
    eotf_function=siti.EotfFunction("inv_srgb" if transfer == "iec61966-2-1" else "bt1886"),
    l_max=float(options.get("l_max", 0)) or None,
    l_min=float(options.get("l_min", 0)) or None,
    gamma={"bt470m": 2.2, "bt470bg": 2.8, "linear": 1}.get(transfer, 2.4),
    legacy=options.get("legacy") == "true",
)
si, ti, _ = calculator.calculate("")
clip.report({"si": si, "ti": [0, *ti], "clip_ti": [calculator.get_statistics()["ti"]["mean"]]})
