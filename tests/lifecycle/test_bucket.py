"""The ledger and uploads on a real S3 server."""

import json
import tracemalloc
from urllib.parse import urlsplit

import pytest
from botocore.httpsession import URLLib3Session
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from lifecycle.storage import names_in, storage_at
from memories.jobs.runner import run_next
from memories.models import QueueName
from memoryhub.handlers import HANDLERS
from memoryhub.integrations.imports import downloads, uploads
from tests.support.backups import DOMAIN, use_bucket
from tests.support.hub import run_jobs
from tests.support.live import wait_until

MEBIBYTE = 2**20


@pytest.fixture
def sent(bucket, monkeypatch):
    """Each request that goes to the server."""
    requests, send = [], URLLib3Session.send
    monkeypatch.setattr(URLLib3Session, "send", lambda self, request: requests.append(request) or send(self, request))
    return requests


def in_chunks(request):
    return "aws-chunked" in str(request.headers.get("Content-Encoding"))


def test_a_deletion_reaches_the_ledger_in_the_way_that_alibaba_oss_needs(
    hub, bucket, sent, settings, monkeypatch, s3_server
):
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_server["ENDPOINT_URL"].replace("127.0.0.1", DOMAIN))
    monkeypatch.setattr("lifecycle.bucket.VIRTUAL_HOSTED_DOMAIN", ".localhost")
    use_bucket(settings, bucket)
    hub.call("DELETE", f"/memories/{hub.state('I keep bees')['memory_id']}")

    assert len(names_in(default_storage, "ledger/deletions")) == 1
    assert {urlsplit(request.url).hostname for request in sent} == {f"{bucket}.{DOMAIN}"}
    assert not any(map(in_chunks, sent))


def test_the_operator_can_have_amazons_checksums_back(bucket, sent, monkeypatch):
    monkeypatch.setenv("AWS_REQUEST_CHECKSUM_CALCULATION", "when_supported")
    storage_at(f"s3://{bucket}").save("note", ContentFile(b"bees"))
    assert any(map(in_chunks, sent))


@pytest.mark.parametrize(
    ("endpoint", "style", "address"),
    [
        ("https://oss-cn-hangzhou.aliyuncs.com", "", "https://vault.oss-cn-hangzhou.aliyuncs.com/note"),
        ("https://s3.example.com", "", "https://s3.example.com/vault/note"),
        ("https://s3.example.com", "virtual", "https://vault.s3.example.com/note"),
    ],
)
def test_the_address_follows_the_endpoint_unless_it_is_set(settings, monkeypatch, endpoint, style, address):
    """Signing an address sends nothing."""
    for name, value in {"ENDPOINT_URL": endpoint, "ACCESS_KEY_ID": "any", "SECRET_ACCESS_KEY": "any"}.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    settings.S3_ADDRESSING_STYLE = style
    assert storage_at("s3://vault").url("note").partition("?")[0] == address


def test_a_large_file_goes_up_and_comes_down_in_a_fraction_of_its_size(bucket, settings, tmp_path):
    use_bucket(settings, bucket)
    default_storage.save("small", ContentFile(b"The client is made by its first call."))
    with (tmp_path / "large").open("w+b") as file:
        file.truncate(size := 96 * MEBIBYTE)
        tracemalloc.start()
        try:
            with default_storage.open(default_storage.save("large", File(file))) as copy:
                assert sum(map(len, copy.chunks())) == size
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    assert peak < size / 3


@pytest.fixture
def upload(transactional_db, project, bucket, settings, monkeypatch):
    """An import in a bucket, whose job yields after each of its four records."""
    use_bucket(settings, bucket)
    ticks = iter(range(0, 10**6, 100))
    monkeypatch.setattr(uploads, "time", type("Clock", (), {"monotonic": staticmethod(lambda: next(ticks) ** 2)}))
    chats = [
        {"id": number, "messages": [{"role": "user", "content": f"Hive {number} is full."}]} for number in range(4)
    ]
    file = ContentFile("\n".join(map(json.dumps, chats)).encode())
    return uploads.start_import(project, file, subject_name="ada")


def next_turn():
    return run_next(QueueName.BULK, {"import": HANDLERS["import"]})


def test_an_upload_is_downloaded_once_for_all_the_turns_of_its_job(upload, sent):
    turns = len(list(iter(next_turn, False)))
    upload.refresh_from_db()
    assert turns >= 4 and (upload.stored, upload.status) == (4, "done")
    assert sum(request.method == "GET" and "/uploads/" in request.url for request in sent) == 1
    assert (downloads._kept, names_in(default_storage, "uploads")) == ({}, [])


def test_a_workers_copy_goes_when_its_subject_is_erased(upload, hub, monkeypatch):
    monkeypatch.setattr(downloads, "CHECK_SECONDS", 0.05)
    next_turn()
    copy, first_check = downloads._kept[upload.pk]
    first_check.join()
    assert not copy.closed

    hub.post("/erasures", {"subject": "ada"})
    run_jobs(QueueName.KNOWLEDGE)
    assert wait_until(lambda: copy.closed, 10) and downloads._kept == {}
