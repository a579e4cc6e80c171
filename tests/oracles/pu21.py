"""PU21-PSNR and PU21-SSIM of each pair, by the encoding and the SSIM in the cvvdp package."""

import torch
from pycvvdp.third_party.ssim import ssim
from pycvvdp.utils import PU

import clip
import light

pictures = clip.read()
encoding = PU(type=pictures.options.get("variant", "banding_glare"))
peak = encoding.encode(torch.tensor(100.0, dtype=torch.float64))
psnrs, ssims = [], []
for pair in pictures.pairs:
    luminances = (torch.from_numpy(light.xyz(pictures, planes)[None, None, ..., 1]) for planes in pair)
    reference, distorted = map(encoding.encode, luminances)
    psnrs.append(10 * torch.log10(peak**2 / (reference - distorted).square().mean()))
    ssims.append(ssim(reference, distorted, data_range=peak))
clip.report({"pu21_psnr": psnrs, "pu21_ssim": ssims})
