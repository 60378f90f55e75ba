"""What PostgreSQL and Citus really did, inside functions and triggers too."""

import json
from contextlib import contextmanager

from django.db import connection

AUTO_EXPLAIN = {
    "auto_explain.log_min_duration": 0,
    "auto_explain.log_level": "notice",
    "auto_explain.log_format": "json",
    # A custom plan shows its parameters' values.
    "plan_cache_mode": "force_custom_plan",
}


@contextmanager
def _notices(settings, prefix, read):
    found = []

    def collect(notice):
        if notice.message_primary.startswith(prefix):
            found.append(read(notice.message_primary))

    connection.ensure_connection()
    session = connection.connection
    session.execute("LOAD 'auto_explain'" + "".join(f"; SET {name} = {value}" for name, value in settings.items()))
    session.add_notice_handler(collect)
    try:
        yield found
    finally:
        session.remove_notice_handler(collect)
    session.execute("; ".join(f"RESET {name}" for name in settings))


def explained(*, nested=True):
    """Collects the plan of each statement."""
    return _notices(
        AUTO_EXPLAIN | {"auto_explain.log_nested_statements": nested},
        "duration:",
        lambda message: json.loads(message.partition("plan:")[2]),
    )


def sent_to_nodes():
    """Collects the commands that a coordinator sends."""
    return _notices({"citus.log_remote_commands": "on"}, "issuing", str)


def parts_with(key, plan):
    """Every part of the plan, at any depth, that has this key."""
    if isinstance(plan, dict):
        if key in plan:
            yield plan
        plan = list(plan.values())
    for part in plan if isinstance(plan, list) else ():
        yield from parts_with(key, part)
