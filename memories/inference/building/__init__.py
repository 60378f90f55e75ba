"""Builds the default models' ONNX graphs from their published weights, with NumPy alone.

Read `__main__.build` first.
"""
