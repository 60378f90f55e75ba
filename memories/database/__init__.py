"""Django's PostgreSQL backend, taught that a subject's rows stay together, so that Citus can spread the subjects.

Start with `tables`, which says what is distributed; then `keys`, `scope` and `compiler`. `cluster` distributes.
It also leaves nothing in a session that a transaction pooler would lose: see `pooler` and `spooled_cursor`.
"""
