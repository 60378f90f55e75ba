"""Labelled examples and sample files."""

from pathlib import Path

DATA = Path(__file__).parent
