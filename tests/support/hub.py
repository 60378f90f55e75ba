"""A caller of the API, with the jobs run in the test's own process."""

import json

from django.db import connection
from django.test import Client, TestCase
from django.utils import timezone

from memories.jobs.lease import LeaseLost, Reschedule
from memories.jobs.runner import run_next
from memories.models import Family, Job, JobState, QueueName, Subject
from memoryhub.handlers import HANDLERS


def run_jobs(*queues, allow_errors=False):
    """Run what is due until nothing is. A job that raises fails the test, unless errors are allowed."""
    errors = []

    def watched(handler):
        def run(lease):
            try:
                handler(lease)
            except Exception as error:
                if not isinstance(error, Reschedule | LeaseLost):
                    errors.append(error)
                raise

        return run

    handlers = {name: watched(handler) for name, handler in HANDLERS.items()}
    with TestCase.captureOnCommitCallbacks(execute=True):
        while any(run_next(queue, handlers) for queue in queues or QueueName):
            if errors and not allow_errors:
                raise errors[0]
    connection.check_constraints()


def skip_back_off():
    Job.objects.filter(state=JobState.WAITING, started_at__isnull=False).update(due_at=timezone.now())


class Hub:
    def __init__(self, project, secret):
        self.project = project
        self.secret = secret
        self.client = Client(headers={"Authorization": f"Bearer {secret}"})

    def request(self, method, path, body=None, *, headers=None, **query):
        """The raw response. A body in bytes is sent as it is."""
        data = b"" if body is None else body if isinstance(body, bytes) else json.dumps(body)
        with TestCase.captureOnCommitCallbacks(execute=True):
            return self.client.generic(
                method, f"/api/v1{path}", data, "application/json", headers=headers, query_params=query
            )

    def call(self, method, path, body=None, **options):
        response = self.request(method, path, body, **options)
        assert response.status_code < 300, (response.status_code, response.content)
        return json.loads(response.getvalue() or "null")

    def get(self, path, **query):
        return self.call("GET", path, **query)

    def post(self, path, body=None):
        return self.call("POST", path, body)

    def send(self, subject="ada", **body):
        """Store an observation without forming it. Returns its id."""
        return self.post("/observations", {"subject": subject, **body})["id"]

    def observe(self, subject="ada", **body):
        """Store and form an observation. Returns it, with its candidates."""
        observation = self.send(subject, **body)
        run_jobs()
        return self.get(f"/observations/{observation}")

    def say(self, *lines, subject="ada", at=None, **body):
        messages = [{"role": "user", "content": line} for line in lines]
        return self.observe(subject, messages=messages, observed_at=at, **body)

    def state(self, text, *, subject="ada", at=None, session=None, scope=None, **fact):
        """State one fact. Returns its candidate."""
        body = {"facts": [{"text": text, **fact}], "observed_at": at, "session": session, "scope": scope}
        return self.observe(subject, **body)["candidates"][0]

    def recall(self, query, subject="ada", **options):
        return self.post("/recall", {"subject": subject, "query": query, **options})["memories"]

    def memories(self, subject="ada", **query):
        return self.get("/memories", subject=subject, **query)["items"]

    def facts(self, subject="ada", **query):
        return self.memories(subject, kind="semantic", **query)

    def subject(self, name="ada"):
        return Subject.objects.named(self.project, name)

    def family(self, memory_id):
        return Family.objects.find(self.project, memory_id)
