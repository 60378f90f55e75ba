import re

from tests.docs.test_examples import Reader
from tests.memoryhub.integrations.upstream import ScriptedUpstream
from tests.support.live import ROOT

PAGE = "howto/anthropic.md"


def test_an_anthropic_script_gains_memory_by_at_most_five_changed_lines(live_hub, tmp_path):
    reader = Reader(live_hub, tmp_path, "anthropic-script")
    diff = re.search(r"^```diff\n(.*?)^```", (ROOT / "docs" / PAGE).read_text(), re.DOTALL | re.MULTILINE)[1]
    lines = diff.replace("http://127.0.0.1:8000", live_hub.url).splitlines()
    assert sum(line.startswith(("+", "-")) for line in lines) <= 5
    (tmp_path / "chat.py").write_text("\n".join(line[1:] for line in lines if not line.startswith("-")))

    with ScriptedUpstream(live_hub.upstream_port) as upstream:
        assert [reader.run(*example) for example in reader.examples(PAGE)] == ["Noted.\n"] * 2

    assert "ragdoll" in str(upstream.requests[1].body)
