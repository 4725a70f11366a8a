"""The default policy."""

from stillme.policies.anchored.policy import Anchored

__all__ = ["Anchored"]
