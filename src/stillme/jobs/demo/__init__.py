"""Self-update from end to end on real faces, in a gallery that is thrown away."""

from stillme.jobs.demo.model import DemoModel, choose_model
from stillme.jobs.demo.trial import Demo, Errors, run_demo

__all__ = ["Demo", "DemoModel", "Errors", "choose_model", "run_demo"]
