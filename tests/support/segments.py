"""Small subjects that are searched as large ones."""

from unittest.mock import patch

from memories.models import QueueName
from retrieval.scan import build
from tests.support.hub import run_jobs


def segment(subject, size=build.SEGMENT_SIZE):
    with patch.multiple(build, LARGE=0, SMALLEST_TAIL=1, SEGMENT_SIZE=size):
        build.ask_for_segments(subject)
        run_jobs(QueueName.BULK)
