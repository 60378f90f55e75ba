"""Durable work. PostgreSQL holds the jobs; RQ only wakes the workers."""
