"""Maintenance, deletion, export and backup."""
