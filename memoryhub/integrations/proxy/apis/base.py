import json
from abc import ABC, abstractmethod
from typing import Any

from ninja.errors import HttpError

from memoryhub.integrations.proxy.answer import Answer
from memoryhub.integrations.proxy.chat import Message, Prompt, messages_of
from memoryhub.integrations.proxy.providers import Provider

Fields = dict[str, Any]

USER_FIELDS = ("user", "safety_identifier")


class ModelApi(ABC):
    provider: Provider
    path: str

    def users(self, fields: Fields) -> dict[str, object]:
        """The fields that may name the subject, by the name that an error gives them."""
        return {name: fields.get(name) for name in USER_FIELDS}

    def messages(self, fields: Fields) -> list[Message]:
        return messages_of(fields)

    def thread(self, fields: Fields) -> str:
        """Where the upstream holds the earlier messages: what tells this call from the others of its chat."""
        return ""

    def may_split(self, fields: Fields) -> bool:
        """Whether a part of the block may go among the messages."""
        return True

    @abstractmethod
    def with_prompt(self, fields: Fields, prompt: Prompt) -> Fields: ...

    def second_try(self, fields: Fields, refusal: bytes) -> Fields | None:
        """Where the upstream refused a request because of what the proxy added: one that it will take."""
        return None

    @abstractmethod
    def new_answer(self) -> Answer: ...

    def error_event(self, error: HttpError) -> str:
        return f"event: error\ndata: {json.dumps(self.provider.error_body(error.status_code, str(error)))}"
