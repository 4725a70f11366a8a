"""From photos to faces: decode, detect, align, judge and embed.

Importing this package loads neither the model runtime nor Pillow.
"""

from stillme.vision.catalogue import find_model, list_models
from stillme.vision.files import FileState, fetch_model, liveness_state, model_state
from stillme.vision.limits import MAX_BYTES, MAX_FACES, MAX_PIXELS, PHOTO_SUFFIXES
from stillme.vision.liveness import judge_liveness, load_liveness
from stillme.vision.reader import FaceReader, grey_face
from stillme.vision.spec import ModelSpec

__all__ = [
    "MAX_BYTES",
    "MAX_FACES",
    "MAX_PIXELS",
    "PHOTO_SUFFIXES",
    "FaceReader",
    "FileState",
    "ModelSpec",
    "fetch_model",
    "find_model",
    "grey_face",
    "judge_liveness",
    "list_models",
    "liveness_state",
    "load_liveness",
    "model_state",
]
