"""What stillme is measured against, each called as its own documentation shows.

As a script it is the peer of a whole command: `python peers.py DETECTOR SFACE KNOWN.npy PHOTO`.
"""

import sys
from importlib.metadata import distribution

import cv2
import numpy as np


class OpenCvRecipe:
    """OpenCV 4's FaceDetectorYN and FaceRecognizerSF, on the same weights as ours."""

    def __init__(self, detector, embedder, threads):
        cv2.setNumThreads(threads)
        self._detector = cv2.FaceDetectorYN.create(str(detector), "", (320, 320), 0.9, 0.3, 5000)
        self._embedder = cv2.FaceRecognizerSF.create(str(embedder), "")

    def detect(self, bgr):
        """One row a face: x, y, width, height, five landmarks, confidence."""
        self._detector.setInputSize(bgr.shape[1::-1])
        rows = self._detector.detect(bgr)[1]
        return np.zeros((0, 15), np.float32) if rows is None else rows

    def align(self, bgr, row):
        return self._embedder.alignCrop(bgr, row)

    def embed(self, bgr, row):
        return self._embedder.feature(self.align(bgr, row)).ravel().copy()

    def vectors(self, path):
        bgr = cv2.imread(str(path))
        return [self.embed(bgr, row) for row in self.detect(bgr)]


class DlibRecipe:
    """The calls behind `face_recognition.face_encodings(load_image_file(path))`."""

    def __init__(self):
        import dlib

        models = distribution("face_recognition_models").locate_file("face_recognition_models")
        self._detector = dlib.get_frontal_face_detector()
        self._landmarks = dlib.shape_predictor(
            f"{models}/models/shape_predictor_5_face_landmarks.dat"
        )
        self._embedder = dlib.face_recognition_model_v1(
            f"{models}/models/dlib_face_recognition_resnet_model_v1.dat"
        )

    def vectors(self, path):
        from PIL import Image

        rgb = np.array(Image.open(path).convert("RGB"))
        shapes = [self._landmarks(rgb, box) for box in self._detector(rgb, 1)]
        return [np.array(self._embedder.compute_face_descriptor(rgb, s, 1)) for s in shapes]


if __name__ == "__main__":
    detector, embedder, known, photo = sys.argv[1:]
    for vector in OpenCvRecipe(detector, embedder, -1).vectors(photo):
        print(float(np.load(known) @ vector / np.linalg.norm(vector)))
