"""Erasing a subject, or one speaker within it: hidden when accepted, removed in batches, checked, then receipted."""

from lifecycle.erasure.counts import preview_erasure
from lifecycle.erasure.job import run_erasure
from lifecycle.erasure.request import erased_since, request_erasure

__all__ = ["erased_since", "preview_erasure", "request_erasure", "run_erasure"]
