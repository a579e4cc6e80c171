"""The mean ΔE ITP of each pair, by colour-science."""

import colour

import clip
import light

pictures = clip.read()
means = []
for pair in pictures.pairs:
    to_rgb = colour.RGB_COLOURSPACES["ITU-R BT.2020"].matrix_XYZ_to_RGB
    reference, distorted = (colour.RGB_to_ICtCp(light.xyz(pictures, planes) @ to_rgb.T) for planes in pair)
    means.append(colour.difference.delta_E_ITP(reference, distorted).mean())
clip.report({"delta_e_itp": means})
