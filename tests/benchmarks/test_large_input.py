"""Input within the stated size limits is refused within a second, or handled in little memory and linear time."""

import json
import multiprocessing
import resource
import sys
import time
import zipfile
from dataclasses import dataclass

import pytest

from lifecycle.export import shapes
from lifecycle.export.read import SECTIONS, ExportFile
from lifecycle.export.shapes import FORMAT
from memories.errors import Invalid
from memories.ingest.schemas import ObservationInput
from memories.inputs import MAX_BODY_BYTES, parse
from memories.policy import Policy
from memoryhub.api.routes.context import FeedbackInput
from memoryhub.integrations.imports.entries import MAX_MESSAGES, ImportEntry
from memoryhub.integrations.imports.formats import read_record, recognise
from memoryhub.integrations.imports.source import ImportFile
from memoryhub.integrations.proxy.chat import messages_of
from retrieval.types import RecallRequest

pytestmark = pytest.mark.benchmark

MOST_MEGABYTES = 150
MOST_GROWTH = 12
MESSAGE = b'{"role":"user","content":"Hi"}'


@dataclass(frozen=True)
class Cost:
    outcome: str
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s of CPU, {self.megabytes:.0f} MB more: {self.outcome[:100]}"


def cost_of(read, path):
    """In a forked process, whose peak memory starts at its present size."""

    def measure():
        peak, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
        try:
            outcome = read(path)
        except Invalid as error:
            outcome = f"refused, {error}"
        seconds, grown = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak
        sender.send(Cost(outcome, seconds, grown * (1 if sys.platform == "darwin" else 1024) / 1e6))

    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=measure)
    process.start()
    sender.close()
    process.join()
    return receiver.recv()


def read_import(path):
    entries, problems = 0, []
    with path.open("rb") as file:
        recognise(source := ImportFile(file), "ada")
        for record in source.records():
            for item in read_record(record, "ada"):
                entries += isinstance(item, ImportEntry)
                problems = problems or ([] if isinstance(item, ImportEntry) else [item.cause])
    return f"{entries} read" if entries or not problems else f"refused, {problems[0]}"


def read_export(path):
    with path.open("rb") as file:
        return f"{sum(map(len, ExportFile(file).rows(shapes.MemoryRow, 200)))} read"


def listed(item, count):
    return b"[%s]" % ((item + b",") * count)[:-1]


def saying(text):
    return MESSAGE.replace(b"Hi", text)


def conversation(message, count):
    return b'{"messages":%s}\n' % listed(message, count)


def mapping(count, value=b"0"):
    text = bytearray(b"{")
    for number in range(count):
        text += b'"%x":%s,' % (number, value)
    return bytes(text[:-1]) + b"}"


def export(memories):
    groups = {"provided": {}, "inferred": {}}
    for group, _, name in (section.partition(".") for section in SECTIONS.values()):
        groups[group][name] = []
    subject = {"name": "ada", "created_at": "2024-03-01T00:00:00Z", "history_tokens": 0}
    text = json.dumps({"format": FORMAT, "version": shapes.VERSION, "subject": subject, **groups}).encode()
    return text.replace(b'"memories": []', b'"memories": %s' % memories)


@pytest.mark.parametrize("method", ["BZIP2", "LZMA", "DEFLATED"])
def test_a_zip_bomb_is_refused_within_a_second(tmp_path, method):
    path = tmp_path / "bomb.zip"
    with zipfile.ZipFile(path, "w", getattr(zipfile, f"ZIP_{method}")) as archive, archive.open("a.json", "w") as file:
        for _ in range(400):
            file.write(b" " * 2**20)
    cost = cost_of(read_import, path)
    print(f"\n400 MiB of spaces, {method}, {path.stat().st_size:,} bytes: {cost}")
    assert cost.outcome.startswith("refused") and cost.seconds < 1 and cost.megabytes < MOST_MEGABYTES


# Each takes a number of tenths of its full size.
FILES = {
    "a record of empty messages": (read_import, lambda n: conversation(b"{}", n * 200_000)),
    "a record of short messages": (read_import, lambda n: conversation(MESSAGE, n * 14_000)),
    "the longest conversation": (read_import, lambda n: conversation(MESSAGE, n * MAX_MESSAGES // 10)),
    "many conversations": (read_import, lambda n: conversation(MESSAGE, 10) * (n * 200)),
    "the longest message": (read_import, lambda n: conversation(saying(b"The tide. " * n * 83_000 + "🌊".encode()), 1)),
    "the largest record": (read_import, lambda n: conversation(saying(b"The tide. " * 10_000), n * 65)),
    "a record of many keys": (read_import, lambda n: b'{"mapping":%s}' % mapping(n * 60_000, b"{}")),
    "blank lines": (read_import, lambda n: b"\n" * n * 5_000_000 + MESSAGE),
    "an export of empty revisions": (read_export, lambda n: export(b'[{"revisions":%s}]' % listed(b"{}", n * 200_000))),
}


@pytest.mark.parametrize("name", FILES)
def test_a_large_file_is_refused_within_a_second_or_read_in_little_memory_and_linear_time(tmp_path, name):
    read, content = FILES[name]
    path = tmp_path / "large.json"
    path.write_bytes(content(1))
    tenth = cost_of(read, path)
    path.write_bytes(content(10))
    whole = cost_of(read, path)
    growth = whole.seconds / tenth.seconds
    print(f"\n{name}, {path.stat().st_size / 1e6:.1f} MB: {whole}; {growth:.1f} times the CPU of a tenth")
    assert whole.megabytes < MOST_MEGABYTES
    assert (whole.outcome.startswith("refused") and whole.seconds < 1) or growth <= MOST_GROWTH


REQUIRED = {ObservationInput: b'"subject":"ada",', RecallRequest: b'"subject":"ada","query":"bees",'}
BODIES = {
    "content parts": (ObservationInput, lambda: b'"messages":[{"role":"user","content":%s}]' % listed(b"{}", 600_000)),
    "parts of many messages": (
        ObservationInput,
        lambda: b'"messages":%s' % listed(b'{"role":"user","content":%s}' % listed(b"{}", 600), 1000),
    ),
    "metadata": (ObservationInput, lambda: b'"metadata":{"a":%s}' % listed(b"{}", 600_000)),
    "an event's fields": (ObservationInput, lambda: b'"event":%s' % mapping(190_000)),
    "unknown fields": (RecallRequest, lambda: mapping(190_000)[1:-1]),
    "kinds": (RecallRequest, lambda: b'"kinds":%s' % listed(b"0", 1_000_000)),
    "scope": (RecallRequest, lambda: b'"scope":%s' % mapping(190_000)),
    "feedback": (FeedbackInput, lambda: b'"relevant":%s' % mapping(190_000)),
    "lifetimes": (Policy, lambda: b'"lifecycle":{"lifetime_days":%s}' % mapping(190_000)),
    "a proxied chat": (None, lambda: b'"messages":%s' % listed(b"{}", 600_000)),
}


@pytest.mark.parametrize("name", BODIES)
def test_a_body_of_very_many_items_is_refused_within_a_second(tmp_path, name):
    shape, fields = BODIES[name]

    def validate(path):
        body = json.loads(path.read_bytes())
        parse(shape, body) if shape else messages_of(body)
        return "accepted"

    path = tmp_path / "body.json"
    path.write_bytes(b"{%s%s}" % (REQUIRED.get(shape, b""), fields()))
    assert path.stat().st_size <= MAX_BODY_BYTES
    cost = cost_of(validate, path)
    print(f"\n{name}, {path.stat().st_size / 1e6:.1f} MB: {cost}")
    assert cost.outcome.startswith("refused") and cost.seconds < 1 and cost.megabytes < MOST_MEGABYTES
