"""The search tables: what is written to them, and the scans that read them."""
