"""Importing history from files: source -> a reader for each format -> entries -> observations."""
