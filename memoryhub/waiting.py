"""Limiting requests that wait to `PROXY_STREAMS` at a time, so that the other threads stay free."""

import threading

from django.conf import settings

from memories.ingest.observe import wait_until_formed
from memories.models import Observation

slots = threading.Semaphore(settings.PROXY_STREAMS)


def wait_for(observation: Observation, seconds: float) -> None:
    """Wait until the observation is formed. Returns at once if no slot is free."""
    if seconds and slots.acquire(blocking=False):
        try:
            wait_until_formed(observation, seconds)
        finally:
            slots.release()
