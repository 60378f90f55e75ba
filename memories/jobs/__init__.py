"""Durable background jobs. PostgreSQL holds them; RQ only wakes the workers.

Start with `queue.enqueue`, then `runner.run_next`.
"""
