"""What must hold between the rows of a loaded export, beyond what the schema enforces."""

from django.db import connection

from memories.errors import Invalid
from memories.models import Subject

_FAULTS = {
    "a quote is not what its observation says at that place": """
        SELECT 1 FROM memories_evidence cited JOIN memories_observation source
            ON source.id = cited.observation_id AND source.subject_id = cited.subject_id
        WHERE cited.subject_id = %(subject)s AND source.purged_at IS NULL AND cited.quote IS DISTINCT FROM
            substr(source.content -> cited.part ->> 'text', cited.start + 1, cited.end - cited.start)
    """,
    "an undecided candidate lies outside its observation": """
        SELECT 1 FROM memories_candidate candidate JOIN memories_observation source
            ON source.id = observation_id AND source.subject_id = candidate.subject_id
        WHERE candidate.subject_id = %(subject)s AND decision = '' AND source.purged_at IS NULL AND NOT (
            start < candidate.end AND candidate.end <= coalesce(length(source.content -> part ->> 'text'), 0))
    """,
    # Every chain of merges ends at an unmerged memory, unless it is a cycle.
    "memories are merged into each other in a circle": """
        WITH RECURSIVE own AS (
            SELECT id, merged_into_id FROM memories_family WHERE subject_id = %(subject)s
        ), ending AS (
            SELECT id FROM own WHERE merged_into_id IS NULL
            UNION ALL SELECT merged.id FROM memories_family merged JOIN ending ON merged.merged_into_id = ending.id
            WHERE merged.subject_id = %(subject)s
        )
        SELECT id FROM own EXCEPT SELECT id FROM ending
    """,
}


def check_loaded(subject: Subject) -> None:
    with connection.cursor() as cursor:
        for fault, query in _FAULTS.items():
            cursor.execute(f"{query} LIMIT 1", {"subject": subject.pk})
            if cursor.fetchone():
                raise Invalid("file", fault)
