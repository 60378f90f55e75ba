def in_chunks(text):
    yield b'{"subject": "chunked", "event": {"note": "'
    yield text
    yield b'"}}'


def test_a_body_sent_in_chunks_is_read_up_to_the_limit(live_hub):
    with live_hub.client() as client:
        assert client.post("/observations", content=in_chunks(b"The tide turned.")).status_code == 202
        refusal = client.post("/observations", content=in_chunks(b"x" * 2**21))
    assert refusal.status_code == 413 and "2 MiB" in refusal.json()["detail"]


def test_a_large_body_that_is_refused_unread_does_not_break_the_next_call(live_hub):
    with live_hub.client() as client:
        refusal = client.post("/observations", content=b"x" * 3 * 2**20)
        assert (refusal.status_code, refusal.headers["Connection"]) == (413, "close")
        assert client.get("/status").headers["Connection"] == "keep-alive"


def test_a_refused_body_in_chunks_does_not_break_the_next_call(live_hub):
    with live_hub.client() as client:
        refusal = client.post("/observations", content=in_chunks(b"x" * 3 * 2**20))
        assert (refusal.status_code, refusal.headers["Connection"]) == (413, "close")
        assert client.get("/status").status_code == 200
