"""The processes that run jobs: the workers and the scheduler.

Start with `worker.work`.
"""
