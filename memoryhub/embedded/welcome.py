"""What a new instance needs before anyone can use it: an administrator and an API key."""

import secrets

from django.contrib.auth.models import User
from django.db import transaction

from memories.projects.keys import create_key

ADMIN = "admin"
PROJECT = "default"
WELCOME = """
These are shown only once.

  Console   {url}/
  User      {admin}
  Password  {password}
  API key   {key}

The hub takes a few more seconds to start. Then store a memory, let a worker form it, and recall it:

curl {url}/api/v1/observations -H 'Authorization: Bearer {key}' -H 'Content-Type: application/json' -w '\\n' \\
  -d '{{"subject": "ada", "messages": [{{"role": "user", "content": "I am allergic to celery."}}]}}'
sleep 2
curl {url}/api/v1/recall -H 'Authorization: Bearer {key}' -H 'Content-Type: application/json' -w '\\n' \\
  -d '{{"subject": "ada", "query": "What am I allergic to?"}}'
"""


@transaction.atomic
def welcome(url: str) -> str | None:
    """On the first start, create the credentials and return the text that shows them."""
    if User.objects.exists():
        return None
    password = secrets.token_urlsafe(15)
    User.objects.create_superuser(ADMIN, password=password)
    _, key = create_key(PROJECT)
    return WELCOME.format(url=url, admin=ADMIN, password=password, key=key)
