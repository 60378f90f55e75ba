"""The Python client for MemoryHub. It imports nothing of the server.

Start with `async_hub.AsyncMemoryHub`, which is generated from the API's schema, and `async_calls`, which sends for it.
"""

from memoryhub_client.async_hub import AsyncMemoryHub
from memoryhub_client.errors import ApiError, MemoryHubError, Unreachable
from memoryhub_client.sync_hub import MemoryHub
from memoryhub_client.wire import Page

__all__ = ["ApiError", "AsyncMemoryHub", "MemoryHub", "MemoryHubError", "Page", "Unreachable"]
