"""The stored sources that have a URL: watching them, and testing a URL."""

from stillme.jobs.cameras.probing import CameraProbe, probe_camera
from stillme.jobs.cameras.runner import CameraRunner

__all__ = ["CameraProbe", "CameraRunner", "probe_camera"]
