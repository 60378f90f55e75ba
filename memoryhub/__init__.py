"""The doors: API, console, integrations and commands."""
