"""The service: HTTP API, CompreFace routes and console. Only `app` and `run` start a framework."""
