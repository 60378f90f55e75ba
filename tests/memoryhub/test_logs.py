import json
import logging
import socket

import pytest
from django.db import DataError, connection

from memories.errors import JobError
from memoryhub.ops.logs import JsonFormatter

WORD = "marzipan"


def lines(caplog):
    return [json.loads(JsonFormatter().format(record)) for record in caplog.records]


def test_an_exception_keeps_its_type_and_frames_but_not_its_text(db, caplog):
    with pytest.raises(DataError) as caught, connection.cursor() as cursor:
        cursor.execute("SELECT %s::int", [WORD])
    logging.getLogger("memories.jobs").error("Job %s failed: %s", 7, caught.value, exc_info=caught.value)
    (line,) = lines(caplog)
    assert line["message"] == "Job 7 failed: DataError"
    assert [error["error"] for error in line["errors"]] == ["DataError", "InvalidTextRepresentation: SQLSTATE 22P02"]
    assert line["errors"][0]["frames"][0].startswith(__name__)
    assert WORD not in json.dumps(line)


def test_an_error_that_is_free_of_content_keeps_its_text(caplog):
    logging.getLogger("memories.jobs").error("Failed", exc_info=JobError("The LLM's reply was cut off"))
    assert lines(caplog)[0]["errors"][0]["error"] == "JobError: The LLM's reply was cut off"


def test_a_library_cannot_put_text_into_the_log(caplog):
    logging.getLogger("rq.worker").error("Job %s raised", WORD)
    logging.getLogger("rq.worker").error(f"Job raised {WORD}")
    logging.getLogger("gunicorn.error").error("Error handling request %s", f"/?subject={WORD}")
    assert len(lines(caplog)) == 3
    assert WORD not in json.dumps(lines(caplog))


@pytest.mark.parametrize(("given", "kept"), [("0123456789abcdef", True), (WORD, False)])
def test_a_callers_request_id_is_kept_only_if_it_is_opaque(client, given, kept):
    returned = client.get("/healthz", headers={"X-Request-ID": given}).headers["X-Request-ID"]
    assert (returned == given) == kept


def test_a_running_hub_logs_the_route_and_never_the_subject(live_hub):
    with live_hub.client() as client:
        client.post("/observations", json={"subject": WORD, "text": f"The {WORD} ran out."})
        client.get(f"/{WORD}")
        with socket.create_connection(("127.0.0.1", live_hub.settings["PORT"])) as raw:
            raw.sendall(f"GET /api/v1/memories?subject={WORD} unquoted HTTP/1.1\r\n\r\n".encode())
            assert b" 400 " in raw.recv(100)
        request_id = client.get("/memories", params={"subject": WORD}).headers["X-Request-ID"]
    live_hub.settle()
    (line,) = [json.loads(line) for line in live_hub.output.splitlines() if request_id in line]
    assert (line["method"], line["route"], line["status"]) == ("GET", "api/v1/memories", 200)
    assert WORD not in live_hub.output
