"""Long work on a gallery: importing, moving to another model, video and the demo."""
