"""An application's page on an origin of its own, which follows the manual with its user's token."""

import re
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from tests.support.live import ROOT, free_port

RUN = "async ([token, code]) => new (async () => {}).constructor('token', code)(token)"


@contextmanager
def page_at(browser, port, folder):
    with ThreadingHTTPServer(("127.0.0.1", port), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with browser.new_context() as context:
            page = context.new_page()
            page.goto(f"http://127.0.0.1:{port}/")
            yield page
        server.shutdown()


def test_a_page_on_a_listed_origin_manages_its_users_memories(browser, live_hub, api, observe, tmp_path):
    observe("ilse", facts=[{"text": "I live in Graz."}])
    observe("not-ilse", facts=[{"text": "I live in Cork."}])
    token = api.post("/tokens", json={"subjects": ["ilse"], "permissions": ["read", "write"]}).json()["token"]
    (example,) = re.findall(r"```js\n(.*?)```", (ROOT / "docs/howto/tokens.md").read_text(), re.DOTALL)
    example = example.replace("http://127.0.0.1:8000", live_hub.url)
    code = f"try {{ {example}; return items.map(item => item.text) }} catch (error) {{ return error.name }}"

    with page_at(browser, free_port(), tmp_path) as page:
        assert page.evaluate(RUN, [token, code]) == "TypeError"
    with page_at(browser, live_hub.app_port, tmp_path) as page:
        assert page.evaluate(RUN, [token, code]) == ["I live in Graz."]

    assert [item["status"] for item in api.get("/memories", params={"subject": "ilse"}).json()["items"]] == [
        "forgotten"
    ]
