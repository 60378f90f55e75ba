"""Someone signed in to the console, in this process."""

import html
import re

from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client, TestCase
from django.urls import reverse

from memoryhub.console.models import Membership


def text_of(response):
    """What the page says, without its markup."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


class Operator:
    def __init__(self, project, *roles, name="olive", **flags):
        self.project = project
        self.user = User.objects.create(username=name, **flags)
        Membership.objects.bulk_create(Membership(project=project, user=self.user, role=role) for role in roles)
        self.client = Client()
        self.client.force_login(self.user)

    def url(self, name, *arguments):
        return reverse(f"console:{name}", args=[self.project.pk, *arguments])

    def get(self, name, *arguments, **query):
        response = self.client.get(self.url(name, *arguments), query, follow=True)
        assert response.status_code == 200
        return response

    def post(self, name, /, *arguments, **data):
        with TestCase.captureOnCommitCallbacks(execute=True):
            response = self.client.post(self.url(name, *arguments), data, follow=True)
        assert response.status_code == 200
        return response

    def in_chinese(self):
        self.client.cookies[settings.LANGUAGE_COOKIE_NAME] = "zh-hans"
        return self

    def reads(self, name, *arguments, **query):
        return text_of(self.get(name, *arguments, **query))

    @property
    def audited(self):
        return list(self.project.audit_entries.order_by("pk").values_list("action", flat=True))
