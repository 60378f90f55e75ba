"""Finds passwords by their context: a variable, a command or a sentence.

Every pattern starts at a literal or at the edge of a word, and its repeats are bounded.
"""

import re
from collections.abc import Iterator
from itertools import chain

from memories.text.lexicon import en, passwords
from memories.text.spans import Span

_SHORTEST_SECRET = 4
_SHORTEST_KEY = 8
_JUDGED_CHARS = 40

# A word of a shell: quoted, or up to white space.
_ARGUMENT = r"""(?:["'](?P<quoted>[^"'\n]{1,200})["']|(?P<value>[!#-&(-_a-~]{1,512}))"""
_PLACEHOLDER = re.compile(r"[-<{\[=]|\$[{(]|\$[A-Z_]+$|[*x.]+$")
_VARIABLE = re.compile(
    r"(?<![A-Za-z0-9])(?:(?P<password>PASS|PW|PSK|PASSWD|PASSWORD)|(?P<secret>SECRET|TOKEN|CREDENTIALS?|CREDS)"
    rf"|KEY|AUTH|SALT)(?:_(?:BASE|PROD|DEV|TEST|\d{{1,2}}))?[\"']?[ ]?(?:=|:)[ ]?(?={_ARGUMENT})",
    re.IGNORECASE,
)

# The option that takes a password, by the programs that have it.
_PASSWORD_OPTIONS = {
    r"mysql\w{0,8}|mariadb(?:-\w{1,8})?|7za?|rar|unrar": "-p",
    r"sshpass|mongo\w{0,8}|(?:docker|podman|helm registry|oc|az) login": "-p ?",
    r"(?:redis|valkey)-cli": "-a ",
    r"sqlcmd|bcp|zip|unzip|mosquitto_[ps]ub|ipmitool": "-P ?",
    r"ldap\w{3,8}": "-w ?",
    r"curl|https?(?= )|xh|lftp": r"(?:-[a-zA-Z]{0,4}[uU] ?|-a |--(?:user|proxy-user|auth)[ =])[\"']?[^\s:\"']{0,64}:",
    r"smbclient|rpcclient": r"-U ?[^\s%]{1,64}%",
    r"openssl": "(?:-k |-pass(?:in|out)? pass:)",
}
_PROGRAM = re.compile(rf"(?<![\w-])(?=[a-z7])(?:{'|'.join(f'({programs})' for programs in _PASSWORD_OPTIONS)})\b")
# By the number of `_PROGRAM`'s group.
_OPTION_AFTER = {
    number: re.compile(rf"(?:[^\n|;&]|(?<=\\)\n){{0,200}}?\s{option}{_ARGUMENT}")
    for number, option in enumerate(_PASSWORD_OPTIONS.values(), 1)
}
_OTHER_COMMANDS = (
    re.compile(rf"htpasswd -\w{{0,4}}b\w{{0,4}} \S{{1,200}} \S{{1,64}} {_ARGUMENT}"),
    re.compile(rf"echo {_ARGUMENT} ?\| ?sudo -S"),
    re.compile(rf" (?:BY|by)(?<=(?i:identified) ..) (?=['\"]){_ARGUMENT}"),
    re.compile(rf" (?:PASSWORD|password) (?='){_ARGUMENT}(?= ?;| VALID)"),
)
_LONG_OPTION = re.compile(rf"--(?:\w{{1,20}}-){{0,2}}(?:pass(?:word|wd|phrase)?|pw|token|secret|api-?key) {_ARGUMENT}")

_WORD = r"""["'`“‘「«]?(?P<value>[!#-&(-_a-~À-ɏ]{3,128})"""
_LOGIN = re.compile(
    r"(?:\b(?:(?P<pair>cred(?:ential)?s|user(?:name)? ?(?:/|and|&) ?pass(?:word)?)|log[- ]?[io]n|sign[- ]?in)"
    r"(?: [\w.@'-]{1,40}){0,4}?(?: (?:is|are|was|were|with|as|using):? |[ ]?[:=][ ]?)|[账帐][号户]和?密码[是为:：][ ]?)"
    rf"[\w.@\\+-]{{1,64}}+(?P<between>[ ]?/[ ]?|:(?!//)|,? and |, |，){_WORD}",
    re.IGNORECASE | re.ASCII,
)
_SHORT_NAME = re.compile(rf"\b(?:pw|p/w|psk|wi-?fi (?:key|code|pass))(?: is|:)? {_WORD}", re.IGNORECASE)

_FOREIGN_NAME = re.compile(
    rf"(?P<sure>{'|'.join(passwords.NAMES)})|{'|'.join(passwords.AMBIGUOUS_NAMES)}",
)
_COPULAS = "|".join(passwords.COPULAS)
_GIVEN_AT_ONCE = re.compile(
    rf"[\"']?[ ]?(?:(?P<assigned>[:=：])[ ]?|(?:[はが는은]|คือ)[ ]?|(?<=[ ])(?:{_COPULAS}):?[ ]){_WORD}", re.IGNORECASE
)
_GIVEN_LATER = re.compile(
    rf"(?:[ ]|[^\n.!?。\[]{{0,48}}?(?:[ ](?:{_COPULAS}|{'|'.join(passwords.CHANGED_TO)}|-):?[ ]|[:=][ ]?"
    rf"|[^\x00-ɏ][ ]?))(?=[!-/:-~À-ɏ“‘「«]{{0,32}}+\d|[A-Za-z]{{2,32}}+[!#$%&*][A-Za-z]){_WORD}",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[\"'`”’」»]|[.,;!\n]|[ ]?(?:\Z|[^\x00-ɏ])")
_REMARK = re.compile("|".join(passwords.REMARKS), re.IGNORECASE)
# Amounts, years, dates, addresses, and the names of things that come up beside passwords.
_NO_SECRET = re.compile(
    r"\d{1,3}[a-z]{1,5}|\$\d[\d.,]*(?:/[a-z]+)?|(?:19|20)\d\d|\d{1,4}(?:[-./:]\d{1,4})+|.*://.*|[^@]+@[^@]+\.[a-z]+|[12]password"
    r"|(?:sha|md|aes|rsa|base|utf|argon|pbkdf|oauth|auth|wpa|fido|win|windows|office|iphone|ios|ps|v)-?[\d.]{1,4}[a-z]{0,2}",
    re.IGNORECASE,
)


def passwords_in_context(text: str) -> Iterator[Span]:
    """The spans of passwords, in no order and possibly overlapping."""
    for find in (_in_variables, _in_commands, _in_logins, _in_other_languages):
        yield from find(text)


def _in_variables(text: str) -> Iterator[Span]:
    """`SMTP_PASS=` takes any value. After `first_pass=` or `SORT_KEY=`, it must look like a secret."""
    for found in _VARIABLE.finditer(text):
        value = (span := _value_of(found)).of(text)[:_JUDGED_CHARS]
        is_suffix = text[found.start() - 1 : found.start()] in ("_", ".", "-")
        is_variable = found[0].isupper() and (is_suffix or "=" in found[0])
        is_test_result = found[0].startswith("PASS:") and not is_suffix
        if is_no_value(value) or is_test_result:
            continue
        if found["password"] or (found["secret"] and is_variable):
            if is_variable or looks_secret(value):
                yield span
        elif (is_variable or is_suffix) and len(value) >= _SHORTEST_KEY and _looks_random(value):
            yield span


def _in_commands(text: str) -> Iterator[Span]:
    options = (_OPTION_AFTER[program.lastindex or 0].match(text, program.end()) for program in _PROGRAM.finditer(text))
    for found in chain(filter(None, options), *(command.finditer(text) for command in _OTHER_COMMANDS)):
        if not _PLACEHOLDER.match((span := _value_of(found)).of(text)):
            yield span
    for found in _LONG_OPTION.finditer(text):
        value = (span := _value_of(found)).of(text)
        if not is_no_value(value) and value not in ("flag", "option", "argument", "parameter", "switch"):
            yield span


def _in_logins(text: str) -> Iterator[Span]:
    for found in _LOGIN.finditer(text):
        value = (span := _value_of(found)).of(text)
        is_pair = found["pair"] and found["between"].strip() in ("/", ":")
        if not is_no_value(value) and (is_pair or looks_secret(value)):
            yield span
    yield from (span for span in map(_value_of, _SHORT_NAME.finditer(text)) if looks_secret(span.of(text)))


def _in_other_languages(text: str) -> Iterator[Span]:
    """With no grammar for them: a word that looks like a secret, or a lone word right after "the password is"."""
    # The dotted capital I is the one letter whose lower case is longer.
    for name in _FOREIGN_NAME.finditer(text.replace("İ", "I").lower()):
        if name["sure"] and (found := _GIVEN_AT_ONCE.match(text, name.end())):
            value = (span := _value_of(found)).of(text)
            stands_alone = _CLAUSE_END.match(text, span.end) and len(value) > _SHORTEST_SECRET
            is_given = found["assigned"] or stands_alone
            if is_given and not (is_no_value(value) or _REMARK.match(value) or _NO_SECRET.fullmatch(value)):
                yield span
        if found := _GIVEN_LATER.match(text, name.end()):
            value = (span := _value_of(found)).of(text)
            is_number = name["sure"] and value.isdigit() and len(value) >= _SHORTEST_SECRET
            if looks_secret(value) or (is_number and not _NO_SECRET.fullmatch(value)):
                yield span


def _value_of(found: re.Match[str]) -> Span:
    """The span of the matched value, without the sentence's punctuation."""
    if found.groupdict().get("quoted"):
        return Span(*found.span("quoted"))
    return Span(found.start("value"), found.start("value") + len(found["value"].rstrip(".,;)?") or found["value"]))


def is_no_value(word: str) -> bool:
    return bool(_PLACEHOLDER.match(word)) or word.lower() in en.STOP_WORDS or word.lower() in en.PASSWORD_REMARKS


def looks_secret(word: str) -> bool:
    """Letters with digits or inner symbols, as no word of a language has."""
    if len(word) < _SHORTEST_SECRET or _PLACEHOLDER.match(word) or _NO_SECRET.fullmatch(word):
        return False
    return any(map(str.isalpha, word)) and re.search(r"\d|[!#$%&*@]\w", word) is not None


def _looks_random(word: str) -> bool:
    """Unlike a name with a number or a path, it changes between letters and digits more than once."""
    return len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", word)) > 2 and not word.startswith(("/", "~", "."))
