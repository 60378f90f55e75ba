"""Masks a password that stands alone, and is known only by the question before it."""

import re

from memories.text.credentials.mask import KEY_NAMES, MASK, PASSWORD_NAMES
from memories.text.credentials.phrases import is_no_value, looks_secret
from memories.text.lexicon import passwords
from memories.text.speech import is_filler

# Only the end of the message before is read, which bounds the work.
_ASKING_CHARS = 400

_NAME = rf"(?:{PASSWORD_NAMES}|(?-i:\bPIN)|{KEY_NAMES}|wi-?fi (?:key|code)|{'|'.join(passwords.NAMES)})"
_NAMES_ONE = re.compile(rf"{_NAME}(?![a-z]| manager)", re.IGNORECASE)
# "Secret" and "token" alone have everyday meanings, and "your password hint" is no password.
_ASKS_FOR_ONE = re.compile(
    rf"""\b(?:what(?:['’]s|[ ]is|[ ]was)|(?:tell|give|send)[ ](?:me|us)|(?:can|could|may)[ ]i[ ]have
        |(?:please|you)[ ](?:enter|provide|share|type))
    [ ](?:your|the|my|our)(?:[ ][\w'’-]{{1,20}}){{0,3}}?[ ](?:{PASSWORD_NAMES}|(?-i:PIN)(?:[ ]code|[ ]number)?)
    (?=[?.!:,]|\s*$|[ ](?:for|to|of|so|again|please)\b)
    | (?:密[码碼]|口令)是?(?:多少|什[么麼]|啥)
    | (?:告[诉訴]我|请输入|请提供)\w{{0,12}}(?:密[码碼]|口令)(?![^\W吗吧呢])""",
    re.IGNORECASE | re.VERBOSE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？\n])")
_ANSWER = re.compile(
    r"""\s{0,8}(?:(?:sure|yes|ok|okay)[,.!][ ])?(?:(?:it['’]?s|it[ ]is):?[ ]|就?是)?
    (?:["'`“‘「](?P<quoted>[^"`”」\n]{3,128})["'`”’」]|(?P<word>[!-~À-ɏ]{3,128}?))[.。]?\s{0,8}""",
    re.IGNORECASE | re.VERBOSE,
)
_EVASIONS = frozenset({"forgot", "dunno", "idk", "unsure", "don't", "can't", "skip", "later", "wait", "cancel", "n/a"})


def bare_answer(text: str) -> re.Match[str] | None:
    """A match if the text is one word or quotation, which a question before it could show to be a password."""
    found = _ANSWER.fullmatch(text)
    return found if found and not _is_remark(found[_group(found)].rstrip(".!?")) else None


def mask_answer(before: str, answer: str) -> str:
    """The answer, with MASK for its one word or quotation if the message before it asks for a password."""
    if not (found := bare_answer(answer)):
        return answer
    question = _last_question(before)
    is_asked = _ASKS_FOR_ONE.search(question) or (looks_secret(found[_group(found)]) and _NAMES_ONE.search(question))
    return as_if_asked(answer) if is_asked else answer


def as_if_asked(answer: str) -> str:
    """How the text is stored where it answers a request for a password."""
    if not (found := bare_answer(answer)):
        return answer
    return answer[: found.start(_group(found))] + MASK + answer[found.end(_group(found)) :]


def _group(found: re.Match[str]) -> str:
    return "quoted" if found["quoted"] else "word"


def _last_question(text: str) -> str:
    """From the last sentence with a question mark to the end; with none, the last sentence."""
    sentences = _SENTENCE_END.split(text[-_ASKING_CHARS:].rstrip().replace("*", ""))
    sentences = [sentence for sentence in sentences if sentence.strip()]
    asking = (place for place, sentence in enumerate(sentences) if "?" in sentence or "？" in sentence)
    return " ".join(sentences[max(asking, default=-1) :])


def _is_remark(word: str) -> bool:
    return is_no_value(word) or is_filler(word) or word.lower() in _EVASIONS
