"""Looking for a word everywhere, with no help from the code that deletes it."""

import json

from django.conf import settings
from django.db import connection

from memories.models import Entry, Evidence, Family
from memories.redis import get_redis
from memories.search.traits import codes_of
from memories.text.terms import terms
from retrieval.models import Postings

READERS = {
    b"string": lambda redis, key: redis.get(key),
    b"hash": lambda redis, key: redis.hgetall(key),
    b"list": lambda redis, key: redis.lrange(key, 0, -1),
    b"set": lambda redis, key: redis.smembers(key),
    b"zset": lambda redis, key: redis.zrange(key, 0, -1),
    b"none": lambda redis, key: "expired since the scan",
    b"stream": lambda redis, key: redis.xrange(key),
}


def rows(table, where="true"):
    with connection.cursor() as cursor:
        cursor.execute(f'SELECT to_jsonb(t)::text FROM "{table}" t WHERE {where} ORDER BY 1')
        return [row for (row,) in cursor]


def cached_fields():
    return {field for key in get_redis().keys("subject:*") for field in get_redis().hkeys(key)}


def everything():
    return {table: rows(table) for table in connection.introspection.table_names()}


def places_holding(word):
    """The tables, Redis keys and stored files that hold it, as text, as escaped JSON or as a search term."""
    spellings = {word.lower(), json.dumps(word)[1:-1].lower(), repr(word.encode())[2:-1].lower(), word.encode().hex()}
    redis = get_redis()
    contents = {table: "\n".join(held) for table, held in everything().items()}
    contents |= {f"redis {key}": f"{key} {READERS[redis.type(key)](redis, key)}" for key in redis.scan_iter()}
    contents |= {
        f"file {path}": f"{path} {path.read_bytes()}" for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()
    }
    places = {place for place, text in contents.items() if any(spelling in text.lower() for spelling in spellings)}
    codes = [codes_of([term]).tobytes() for term in terms(word)]
    if any(all(code in bytes(packed) for code in codes) for packed in Entry.objects.values_list("terms", flat=True)):
        places.add("search terms")
    posted = b"".join(Postings.objects.values_list("packed", flat=True))
    if all(code in posted for code in codes) and posted:
        places.add("search postings")
    return places


def assert_sound():
    """What is left is whole: quotes match their sources, and each memory has a current revision with evidence."""
    connection.check_constraints()
    for row in Evidence.objects.filter(observation__purged_at=None).select_related("observation"):
        assert row.quote == row.span.of(row.observation.part(row.part).text)
    for family in Family.objects.select_related("current_revision"):
        assert family.current_revision.family_id == family.pk
        assert family.current_revision.evidence.exists()
        assert family.archived_at or family.entries.count() == family.revisions.count()
