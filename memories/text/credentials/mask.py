"""Masking of secrets before anything is stored.

This runs inside the write request. Every pattern starts at a literal or at the edge of a run, and its repeats are
bounded or possessive, so the time is linear in the text.
"""

import re
from collections.abc import Iterable

from memories.text.credentials.phrases import passwords_in_context
from memories.text.credentials.scanner import service_credentials
from memories.text.lexicon import en, passwords, zh
from memories.text.spans import Span

MASK = "[secret]"
_SHORTEST_PASSWORD = 3
_LONGEST_PASSPHRASE_WORDS = 6

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]|-(?!----))*+-----END [A-Z ]{0,40}-----|(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,}+)*+)"
)
# Looser than the scanner's rules, so that a key that is cut short or of a newer format is masked too.
_PROVIDER_KEY = re.compile(
    r"""(?<![\w-])(?:
        (?:sk-|mh_|m0-|xai-|pplx-|gsk_|hf_|r8_|npm_|pypi-|glpat-|gh[pousr]_|github_pat_|whsec_|dop_v1_|shpat_|tvly-)
            (?=[\w-]{0,200}[0-9A-Z]|[a-z]{20})[\w-]{16,}+
      | [sr]k_(?:live|test)_\w{10,}+
      | x(?:ox[abeprs]|app)-[\w-]{10,}+
      | (?:AKIA|ASIA|AKID|LTAI)[A-Za-z0-9]{12,40}+(?:[\s,:/]{1,4}[A-Za-z0-9/+]{40}(?![\w/+]))?
      | AIza[\w-]{30,}+ | ya29\.[\w-]{20,}+
      | SG\.[\w-]{16,}+\.[\w-]{16,}+
      | eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*+
    )""",
    re.ASCII | re.VERBOSE,
)
_URL_PASSWORD = re.compile(r"(://[^\s:/@]{0,128}+:)(?!\d{1,5}[,;?#，])[^\s/]{1,256}(?=@[\w\[])")
_URL_USER = re.compile(r"://[^\s/@]{1,256}+@")
_AUTHORIZATION = re.compile(
    r"(\bbearer {1,4}(?=[\w.~+/-]{0,64}\d|[\w.~+/-]{24})|authorization[\"']?: {0,4}[\"']?(?:bearer|basic|token) {1,4})"
    r"[\w.~+/=-]{8,}+",
    re.ASCII | re.IGNORECASE,
)
PASSWORD_NAMES = r"pass(?:word|wd|phrase|code)|pwd|(?:card|bank|atm|debit)[ _-]pin|cv[vc]|密码|密碼|口令"
_PIN = r"\bpin(?:[ ](?:code|number)|码)?(?=(?:[ ]is|[:=：是为])[ ]?\d{4,8}\b)"
KEY_NAMES = r"(?:api|access|secret|private)[ _-]?key|secret|token|密钥|秘钥|令牌"
_NAMED = re.compile(
    rf"""(?:(?P<password>{PASSWORD_NAMES}|{_PIN})|{KEY_NAMES})
    (?: ["']?[ ]{{0,4}}(?P<assigned>[:=：])
      | (?:[ ](?:for|to|of|on|at)(?:[ ][\w.@'-]{{1,40}}){{1,4}}?)?[ ](?:is|was)(?:[ ](?:now|still))?(?:[ ]?:|(?=[ ]))
      | [ ]to(?=[ ]) | [ ]?(?:就是|是|为|為|(?:改|换|设|设置)[成为]了?)[:：]? | (?P<bare>)
    )[ ]{{0,4}}""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_QUOTED = re.compile(r"""["'`“‘「]([^"'`”’」\n]{1,200})["'`”’」]""")
_VALUE = re.compile(r"[!-~]{1,512}")
_NEXT_WORD = re.compile(r" ([A-Za-z0-9]{1,40})")
_CHINESE_VALUE = re.compile(r"[\u4e00-\u9fff][\w@#!]{1,31}")
_CARD = re.compile(
    r"[2-6](?<![\w-].)(?<!\d\..)\d{3}"
    r"(?:\d{11,15}|([ -])\d{4}\1\d{4}\1\d{4}(?:(?<=62\d\d.{15})\1\d{3}\b)?|([ -])\d{6}\2\d{5})(?![\w-]|\.\d)",
    re.ASCII,
)
_CARD_ISSUERS = re.compile(r"(?:4\d|5[1-5]|2[2-7]|35|6[05])\d{14}|3[47]\d{13}|62\d{14}(?:\d{3})?")
_SHORT_NAMES = r"pw|psk|(?:db|database|smtp|mail|ftp|ssh|wifi|proxy|user|admin|root)[ _.-]pass"
_FIELD_NAMES = "|".join(
    [PASSWORD_NAMES, KEY_NAMES, _SHORT_NAMES, *passwords.NAMES, "authorization|credentials?|cookie"]
)
_SECRET_FIELD = re.compile(rf"(?:^|[ _.-]|(?=[^ -~]))(?:{_FIELD_NAMES})$")


def mask_credentials(text: str) -> str:
    """The text with each secret replaced by MASK. Masking twice changes nothing more."""
    text = _PRIVATE_KEY.sub(MASK, text)
    text = _URL_PASSWORD.sub(rf"\1{MASK}", text)
    text = _AUTHORIZATION.sub(rf"\1{MASK}", text)
    text = _masked(text, passwords_in_context(text))
    # Both read the same text, since masking one's match could leave the other's with only a tail.
    keys = (Span(*found.span()) for found in _PROVIDER_KEY.finditer(text))
    text = _masked(text, [*keys, *service_credentials(text.replace(MASK, " " * len(MASK)))])
    text = _CARD.sub(lambda found: MASK if _is_card(found[0]) else found[0], text)
    return _mask_named(text)


def mask_url_credentials(text: str) -> str:
    """Only what stands between a URL's scheme and its host, so that no two names become one by a false alarm."""
    text = _URL_PASSWORD.sub(rf"\1{MASK}", text)
    return _URL_USER.sub(lambda user: _PROVIDER_KEY.sub(MASK, user[0]), text)


def is_secret_name(field: str) -> bool:
    """Whether a field of this name holds a secret: `db_password` and `apiKey` do, `max_tokens` does not."""
    return _SECRET_FIELD.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", field).lower()) is not None


def _masked(text: str, spans: Iterable[Span]) -> str:
    kept: list[str] = []
    position = 0
    for span in sorted(spans):
        if span.start >= position:
            kept += text[position : span.start], MASK
        position = max(position, span.end)
    return "".join(kept) + text[position:]


def _is_card(written: str) -> bool:
    digits = written.replace(" ", "").replace("-", "")
    if not _CARD_ISSUERS.fullmatch(digits):
        return False
    luhn = sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return luhn % 10 == 0


def _mask_named(text: str) -> str:
    """Masks what follows "my password is", "api_key=" and their like."""
    kept: list[str] = []
    position = 0
    for name in _NAMED.finditer(text):
        if name.start() >= position and (value := _value_after(name)):
            kept += text[position : value[0]], MASK
            position = value[1]
    return "".join(kept) + text[position:]


def _value_after(name: re.Match[str]) -> tuple[int, int] | None:
    text, start = name.string, name.end()
    # "Password reset" and "the password to my laptop" give nothing away unless what follows looks like a secret.
    announced = bool(name["password"]) and name["bare"] is None and not name[0].rstrip().lower().endswith(" to")
    if text.startswith(MASK, start) or (name["bare"] is not None and name[0][-1].isascii() and name[0][-1] != " "):
        return None
    if quoted := _QUOTED.match(text, start):
        return quoted.span(1) if announced or _looks_random(quoted[1], name) else None
    if found := _VALUE.match(text, start):
        value = found[0].rstrip(".,;)\"'")
        if _looks_random(value, name):
            return start, start + len(value)
        if announced and len(value) >= _SHORTEST_PASSWORD and not _is_remark(value):
            end = start + len(value)
            return start, end if name["assigned"] == "=" else _passphrase_end(text, end)
    elif announced and (found := _CHINESE_VALUE.match(text, start)):
        return None if "的" in found[0] or found[0].startswith(tuple(zh.PASSWORD_REMARKS)) else found.span()
    return None


def _looks_random(value: str, name: re.Match[str]) -> bool:
    long_assignment = name["assigned"] is not None and len(value) >= 16 and "(" not in value
    shortest = 4 if name["password"] and (name["bare"] is None or not name["password"].isascii()) else 8
    return len(value) >= shortest and " " not in value and (long_assignment or any(map(str.isdigit, value)))


def _is_remark(word: str) -> bool:
    plain = word.lower().rstrip("!?")
    participle = word.isalpha() and word.islower() and len(word) > 5 and word.endswith("ed")
    return participle or plain in en.STOP_WORDS or plain in en.PASSWORD_REMARKS or plain.endswith("n't")


def _passphrase_end(text: str, end: int) -> int:
    for _ in range(_LONGEST_PASSPHRASE_WORDS - 1):
        word = _NEXT_WORD.match(text, end)
        if not word or word[1].lower() in en.STOP_WORDS:
            break
        end = word.end()
    return end
