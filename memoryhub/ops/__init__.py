"""Support for running a hub: health probes, the checks of `memoryhub doctor`, and log formatting.

Start with `diagnosis.diagnose`.
"""
