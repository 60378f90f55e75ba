"""Running everything on one machine: PostgreSQL, Valkey and the process supervisor behind `memoryhub up`.

Start with `servers.running`.
"""
