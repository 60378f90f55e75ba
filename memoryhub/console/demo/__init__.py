"""A short story in two languages, sent through the real pipeline so that every page has something true to show."""
