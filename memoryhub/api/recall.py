"""POST /recall."""
