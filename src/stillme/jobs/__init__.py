"""Long-running work on a gallery: imports, changes of model, updates and video."""
