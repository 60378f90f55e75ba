"""The HTTP API. Each route parses, calls a service function and renders."""
