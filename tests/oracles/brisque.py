"""BRISQUE of each distorted picture's luma, by OpenCV with the model of Debian's opencv-data."""

import cv2
import numpy as np

import clip

FILES = [f"/usr/share/opencv4/quality/brisque_{kind}_live.yml" for kind in ("model", "range")]

pictures = clip.read()
lumas = (distorted[0].astype(np.float32) / 2 ** (pictures.depth - 8) for _, distorted in pictures.pairs)
clip.report({"brisque": [cv2.quality.QualityBRISQUE_compute(luma, *FILES)[0] for luma in lumas]})
