"""Requests that hold a thread while they wait share `PROXY_STREAMS` places, so the other threads stay free."""

import threading

from django.conf import settings

from memories.models import Observation
from memories.observe import wait_until_formed

places = threading.Semaphore(settings.PROXY_STREAMS)


def wait_for(observation: Observation, seconds: float) -> None:
    """With no place free it returns at once, and the caller is told that the observation is pending."""
    if seconds and places.acquire(blocking=False):
        try:
            wait_until_formed(observation, seconds)
        finally:
            places.release()
