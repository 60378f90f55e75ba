"""Giving freed memory back to the operating system."""

import ctypes


def release_free_memory() -> None:
    """glibc keeps what was freed between live blocks: after loading a vocabulary, a third of all that it took."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
