"""Requests that schemathesis makes up from our own schema, valid and invalid, against real processes."""

import subprocess
import sys


def test_no_generated_request_is_a_server_error_or_breaks_the_schema(live_hub, tmp_path):
    key = live_hub.create_key("fuzzing")
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{live_hub.url}/api/v1/openapi.json"]
    options = {
        "--header": f"Authorization: Bearer {key}",
        "--checks": "not_a_server_error,response_schema_conformance",
        "--phases": "coverage,fuzzing",
        "--max-examples": "15",
        "--seed": "1",
        "--generation-database": "none",
        "--suppress-health-check": "all",
    }
    arguments = [f"{name}={value}" for name, value in options.items()]

    def fuzz(selection):
        result = subprocess.run([*command, *arguments, selection], cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout[-6000:] + result.stderr
        live_hub.settle(key)
        assert client.get("/status").json()["failed_jobs"] == 0

    with live_hub.client(key) as client:
        # Erasures come last, or one with `block` could bar the few names that valid observations have.
        fuzz("--exclude-path-regex=/erasures")
        assert client.get("/subjects").json()["items"]
        fuzz("--include-path-regex=/erasures")
