"""Everything on one machine: PostgreSQL and Valkey from conda-forge, and the supervisor behind `memoryhub up`."""
