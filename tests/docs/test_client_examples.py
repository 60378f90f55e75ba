"""The examples for the Python client and the frameworks, with the real SDKs and a scripted model."""

import json
import re

import pytest

from tests.docs.test_examples import reader  # noqa: F401
from tests.memoryhub.integrations.upstream import Raw, ScriptedUpstream
from tests.support.live import ROOT

MOST_CHANGED_LINES = 5
ANSWER = {"type": "output_text", "text": "Noted.", "annotations": []}
MESSAGE = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [ANSWER]}
RESPONSE = {"id": "resp_1", "object": "response", "created_at": 1, "status": "completed", "output": [MESSAGE]}


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("python", ["</memoryhub_context>\nsafety I am allergic to celery.", "I am allergic to celery."]),
        ("langgraph", ["{'dish': 'pumpkin soup', 'servings': 4}"]),
    ],
)
def test_page(reader, page, expected):  # noqa: F811
    for example, wanted in zip(reader.examples(f"howto/{page}.md"), expected, strict=True):
        assert wanted in reader.run(*example), example


@pytest.mark.parametrize(("page", "reply"), [("langgraph", "Noted."), ("openai-agents", Raw(RESPONSE))])
def test_diff(reader, page, reply):  # noqa: F811
    """A few changed lines give a script its memory."""
    (diff,) = re.findall(r"```diff\n(.*?)```", (ROOT / f"docs/howto/{page}.md").read_text(), re.DOTALL)
    lines = diff.splitlines()
    assert max(sum(line.startswith(sign) for line in lines) for sign in "+-") <= MOST_CHANGED_LINES

    def sent(left_out, said):
        (reader.folder / "app.py").write_text("\n".join(line[1:] for line in lines if not line.startswith(left_out)))
        model.say(reply)
        assert reader.run("bash", f"python app.py '{said}'") == "Noted.\n"
        return json.dumps(model.requests[-1].body)

    with ScriptedUpstream() as model:
        reader.env |= {"MEMORYHUB_URL": reader.hub.url, "OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "none"}
        reader.env |= {"OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false"}
        sent("-", "I am allergic to celery.")
        assert "celery" in sent("-", "What should I cook?")
        assert "celery" not in sent("+", "What should I cook?")
