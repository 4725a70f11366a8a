"""The service: the HTTP API, CompreFace's routes and the console."""
