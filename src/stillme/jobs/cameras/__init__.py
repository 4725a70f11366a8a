"""The stored sources that have a URL: watching them all, and trying one out."""

from stillme.jobs.cameras.probing import CameraProbe, probe_camera
from stillme.jobs.cameras.runner import CameraRunner

__all__ = ["CameraProbe", "CameraRunner", "probe_camera"]
