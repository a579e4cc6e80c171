"""NIQE of each distorted picture by itself, by the two parts of Netflix's NiqeQualityRunner.

No registry has Netflix's Python package, so PYTHONPATH must name it, and VMAF_MODEL_DIR its models.
"""

import os
import pickle
from pathlib import Path

import numpy as np
from vmaf.core.niqe_train_test_model import NiqeTrainTestModel
from vmaf.core.noref_feature_extractor import NiqeNorefFeatureExtractor as Extractor

import clip

pictures = clip.read()
file = Path(os.environ["VMAF_MODEL_DIR"]) / "other_models/niqe_v0.1.pkl"
model = pickle.loads(file.read_bytes())["model_dict"]
order = [
    Extractor.ATOM_FEATURES.index(name.split("feature_")[1].removesuffix("_scores")) for name in model["feature_names"]
]
scores = []
for _, distorted in pictures.pairs:
    luma = distorted[0] / 2 ** (pictures.depth - 8)
    patches = np.array(Extractor.mscn_extract_niqe(luma, Extractor.DEFAULT_PATCH_SIZE, "test"))
    scores.append(NiqeTrainTestModel._predict(model["model"], patches[:, order]))
clip.report({"niqe": scores})
