"""The data and code behind `make train`, which rebuilds the shipped weights. Not part of the wheel.

Read `__main__.main` first; data/README.md says how the examples are labelled.
"""
