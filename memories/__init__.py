"""The store and the write path: observations become episodes, then facts with a history.

Read `ingest.observe.observe`, then its two jobs: `episodes.store.form_episodes` and `formation.form_facts`.
"""
