"""Reads the OpenAPI document from stdin."""

import json
import sys

from memoryhub.client.generator.files import generated_files

for path, content in generated_files(json.load(sys.stdin)).items():
    path.write_text(content, encoding="utf-8")
