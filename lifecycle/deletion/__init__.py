"""Deleting is final: the words go from every place that holds them."""

from lifecycle.deletion.delete import delete_memory, delete_observation

__all__ = ["delete_memory", "delete_observation"]
