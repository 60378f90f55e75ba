"""The ways in which a call to the LLM fails, and which of them a provider's refusal means.

A provider's error may echo the prompt, so its text is searched here and never passed on.
"""

import re

from memories.errors import JobError, Outage

BUSY_STATUSES = frozenset({409, 429})
# 524 is Cloudflare's.
TIMEOUT_STATUSES = frozenset({408, 504, 524})
BAD_REQUEST_STATUSES = frozenset({400, 413, 422})
MAX_RETRY_AFTER_SECONDS = 3600
STATUS_ADVICE = {
    400: "the model must support JSON schemas or JSON mode, and MEMORYHUB_LLM_EXTRA_BODY",
    401: "check MEMORYHUB_LLM_API_KEY",
    403: "check MEMORYHUB_LLM_API_KEY",
    404: "check MEMORYHUB_LLM_BASE_URL and MEMORYHUB_LLM_MODEL",
}

# As OpenAI, Azure, DashScope, DeepSeek, vLLM and llama.cpp put it.
_NO_CREDIT = re.compile(r"insufficient_quota|insufficient balance|arrearage", re.IGNORECASE)
_FILTERED = re.compile(r"content_?(?:filter|policy)|data_inspection_failed|content exists risk", re.IGNORECASE)
_OVER_CONTEXT = re.compile(r"context[_ ](?:length|size|window)|range of input length", re.IGNORECASE)


class BadReply(JobError):
    """The LLM gave no answer of the kind that was asked for."""


class TooLong(BadReply):
    """The request or its reply does not fit the model. A smaller one may."""


class Declined(BadReply):
    """The provider will not work on some of the text, however often it is asked."""


class TooSlow(JobError):
    """Unlike an outage it uses up an attempt, since the same request may never be answered in time."""


class GatewayTimeout(Outage):
    """Something before the model gave up on it. The model may be down, or a smaller request may get through."""


def failure_of(status: int, body: str, retry_after: str) -> Exception:
    seconds = min(float(retry_after), MAX_RETRY_AFTER_SECONDS) if retry_after.isdecimal() else None
    if status == 402 or _NO_CREDIT.search(body):
        return Outage("The LLM's quota or credit is used up: check the account's billing.", seconds)
    if status in TIMEOUT_STATUSES and seconds is None:
        return GatewayTimeout(f"The LLM is down, or slower than its gateway allows (HTTP {status}).")
    if status in BUSY_STATUSES | TIMEOUT_STATUSES or status >= 500:
        return Outage(f"The LLM is busy or down (HTTP {status}).", seconds)
    if status in BAD_REQUEST_STATUSES and _FILTERED.search(body):
        return Declined("The LLM's content filter refused the text.")
    if status == 413 or (status in BAD_REQUEST_STATUSES and _OVER_CONTEXT.search(body)):
        return TooLong("The request does not fit the LLM's context: check MEMORYHUB_LLM_CONTEXT_TOKENS.")
    return JobError(f"The LLM refused the request (HTTP {status}): {STATUS_ADVICE.get(status, 'check its settings')}.")
