"""Forget the rules that were formed from tool messages, and redo the patterns and summaries that rest on them."""

from typing import Any

from django.db import migrations

from memories.history.tool_facts import withdraw_tool_facts


def withdraw(apps: Any, schema_editor: Any) -> None:
    withdraw_tool_facts(apps)
    # A restore migrates in one transaction, in which a table with checks pending cannot be altered.
    schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("memories", "0005_job_queue")]

    operations = [migrations.RunPython(withdraw)]
