"""Finds and masks passwords, keys and card numbers before text is stored.

Start with `mask.mask_credentials`.
"""
