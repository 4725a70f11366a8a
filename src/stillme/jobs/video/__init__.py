"""Watching video: frames to tracks, and each track to one decision."""

from stillme.jobs.video.sources import Source
from stillme.jobs.video.watching import TrackEvent, watch

__all__ = ["Source", "TrackEvent", "watch"]
