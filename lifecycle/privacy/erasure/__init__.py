"""Erasing a subject or one speaker: hide the data, remove it in batches, verify, and write a receipt.

Start with `request.request_erasure`, then `job.run_erasure`.
"""
