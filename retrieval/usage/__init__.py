"""The recall log, callers' feedback, and the metrics computed from them.

Start with `log.log_recall`.
"""
