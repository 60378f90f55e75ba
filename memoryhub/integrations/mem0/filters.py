"""mem0's filters as conditions on memories. Whatever is not understood is refused, never ignored."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from uuid import UUID

from django.db.models import Q

from memories.errors import Invalid
from memories.inputs import MAX_PARTS, parse
from memories.search.criteria import Comparison, metadata_matches
from memories.text.credentials.mask import mask_url_credentials
from memoryhub.integrations.mem0.owners import HAS_NO_USER, ID_FIELDS, MEMORY_HAS_AGENT_ID, SCOPE_KEYS, WILDCARD
from memoryhub.integrations.mem0.runs import in_run
from memoryhub.integrations.times import read_last_moment, read_time

TIME_COLUMNS = {"created_at": "first_said_at", "timestamp": "first_said_at", "updated_at": "changed_at"}
USER_FIELDS = ("user_id", "memory_ids", "id")
NAMING_FIELDS = (*USER_FIELDS, *SCOPE_KEYS)
RANGES = ("gt", "gte", "lt", "lte")
MAX_COMPARISONS = 200


@dataclass(frozen=True)
class Condition:
    # What mem0's platform would match.
    where: Q
    # `where` without the users' memories that match only by agent. None if that is the same as `where`.
    narrowed: Q | None = None
    # Every match is restricted to a named user, agent, app, run or memory.
    names_owner: bool = False
    # Every match is restricted to a named user or memory.
    names_user: bool = False
    # Every match is restricted to a named run.
    names_run: bool = False
    comparisons: int = 1

    @property
    def admitted(self) -> Q:
        return self.where if self.narrowed is None else self.narrowed


def condition_of(filters: object) -> Condition:
    condition = _condition(filters)
    if condition.comparisons > MAX_COMPARISONS:
        raise Invalid("filters", f"must hold at most {MAX_COMPARISONS} comparisons; `in` compares with many at once")
    if not condition.names_owner:
        raise Invalid("filters", "say whose memories are meant, with user_id, agent_id, app_id or run_id")
    return condition


def _condition(filters: object) -> Condition:
    if not isinstance(filters, dict) or not filters:
        raise Invalid("filters", "each filter must be an object, and not an empty one")
    return _all_of([_term(name, value) for name, value in filters.items()])


def _all_of(parts: list[Condition]) -> Condition:
    names_user = any(part.names_user for part in parts)
    return Condition(
        where=Q(*(part.where for part in parts)),
        narrowed=None if names_user else Q(*(part.admitted for part in parts)),
        names_owner=any(part.names_owner for part in parts),
        names_user=names_user,
        names_run=any(part.names_run for part in parts),
        comparisons=sum(part.comparisons for part in parts),
    )


def _any_of(parts: list[Condition]) -> Condition:
    return Condition(
        where=Q(*(part.where for part in parts), _connector=Q.OR),
        narrowed=Q(*(part.admitted for part in parts), _connector=Q.OR),
        names_owner=all(part.names_owner for part in parts),
        names_user=all(part.names_user for part in parts),
        names_run=all(part.names_run for part in parts),
        comparisons=sum(part.comparisons for part in parts),
    )


def _none_of(parts: list[Condition]) -> Condition:
    either = _any_of(parts)
    return Condition(~either.where, comparisons=either.comparisons)


def _term(name: str, value: object) -> Condition:
    if join := {"AND": _all_of, "OR": _any_of, "NOT": _none_of}.get(name):
        return join([_condition(part) for part in _listed(name, value)])
    tests = _tests(name, value)
    if name == "metadata":
        return _all_of([Condition(_metadata(key, wanted)) for key, wanted in tests.items()])
    return _all_of([_test(name, test, operand) for test, operand in tests.items()])


def _tests(name: str, value: object) -> dict[str, object]:
    if name == "metadata" and not isinstance(value, dict):
        raise Invalid("filters.metadata", "must be an object")
    if value == {}:
        raise Invalid(f"filters.{name}", "must not be empty")
    return value if isinstance(value, dict) else {"in" if isinstance(value, list) else "eq": value}


def _test(name: str, test: str, operand: object) -> Condition:
    if name in TIME_COLUMNS:
        return Condition(_time(name, test, operand))
    if name == "keywords" and test in ("contains", "icontains"):
        return Condition(Q(**{f"current_revision__text__{test}": _name(name, operand)}))
    if name in ID_FIELDS:
        equals = partial(_owner, name)
    elif name in ("memory_ids", "id"):
        equals = partial(_memory, name)
    elif name == "actor_id":
        equals = partial(_speaker, name)
    elif name == "categories":
        equals, test = partial(_category, name), "eq" if test == "contains" else test
    else:
        raise Invalid(
            f"filters.{name}", f"is not supported with '{test}'" if name == "keywords" else "is not supported"
        )
    found, affirms = _compared(name, test, operand, equals), test in ("eq", "in")
    if name == "agent_id" and affirms:
        return Condition(found & MEMORY_HAS_AGENT_ID, found & HAS_NO_USER, names_owner=True)
    if name == "agent_id":
        return Condition(found | ~MEMORY_HAS_AGENT_ID)
    return Condition(
        found,
        names_owner=affirms and name in NAMING_FIELDS,
        names_user=affirms and name in USER_FIELDS,
        names_run=affirms and name == "run_id" and WILDCARD not in _listed(name, operand),
    )


def _compared(name: str, test: str, operand: object, equals: Callable[[object], Q]) -> Q:
    if test not in ("eq", "ne", "in", "nin"):
        raise Invalid(f"filters.{name}", f"the operator '{test}' is not supported")
    values = _listed(name, operand) if test in ("in", "nin") else [operand]
    found = Q(*map(equals, values), _connector=Q.OR)
    return found if test in ("eq", "in") else ~found


def _owner(field: str, value: object) -> Q:
    name = _name(field, value)
    if field == "user_id":
        return ~HAS_NO_USER if name == WILDCARD else Q(subject__name=name) & ~HAS_NO_USER
    name = mask_url_credentials(name)
    if field == "run_id":
        return in_run(None if name == WILDCARD else name)
    return Q(scope__has_key=SCOPE_KEYS[field]) if name == WILDCARD else Q(scope__contains={SCOPE_KEYS[field]: name})


def _memory(field: str, value: object) -> Q:
    try:
        return Q(pk=UUID(_name(field, value)))
    except ValueError:
        raise Invalid(f"filters.{field}", "must hold memory ids") from None


def _speaker(field: str, value: object) -> Q:
    name = _name(field, value)
    return ~Q(speaker="") if name == WILDCARD else Q(speaker=name)


def _category(field: str, value: object) -> Q:
    name = _name(field, value)
    if name == WILDCARD:
        return ~Q(type="") | Q(metadata__has_key="categories")
    return Q(type=name) | Q(topic=name) | Q(metadata__contains={"categories": [name]})


def _metadata(key: str, wanted: object) -> Q:
    name = f"metadata.{key}"

    def equals(value: object, *, in_list: bool = False) -> Q:
        if isinstance(value, dict | list):
            raise Invalid(f"filters.{name}", "compare it with text, a number or a boolean")
        if value == WILDCARD:
            return Q(metadata__has_key=key)
        return Q(metadata__contains={key: [value] if in_list else value})

    def passes(test: str, operand: object) -> Q:
        if test == "contains":
            return equals(operand, in_list=True) | equals(operand)
        if test not in RANGES:
            return _compared(name, test, operand, equals)
        try:
            return metadata_matches({key: parse(Comparison, {test: operand})})
        except Invalid:
            raise Invalid(f"filters.{name}", f"compare it by '{test}' with a number or text") from None

    return Q(*(passes(test, operand) for test, operand in _tests(name, wanted).items()))


def _time(name: str, test: str, operand: object) -> Q:
    start, end = _interval(name, operand)
    column = TIME_COLUMNS[name]
    begun, over = Q(**{f"{column}__gte": start}), Q(**{f"{column}__gt": end})
    tests = {"gte": begun, "gt": over, "lt": ~begun, "lte": ~over, "eq": begun & ~over, "ne": ~begun | over}
    if test not in tests:
        raise Invalid(f"filters.{name}", f"the operator '{test}' is not supported")
    return tests[test]


def _interval(name: str, value: object) -> tuple[datetime, datetime]:
    try:
        start, end = read_time(value), read_last_moment(value)
    except ValueError as error:
        raise Invalid(f"filters.{name}", str(error)) from None
    if start is None or end is None:
        raise Invalid(f"filters.{name}", "must be a time")
    return start, end


def _listed(name: str, value: object) -> list[object]:
    values = value if isinstance(value, list) else [value]
    if not 0 < len(values) <= MAX_PARTS:
        raise Invalid(f"filters.{name}", f"must list from 1 to {MAX_PARTS} items")
    return values


def _name(field: str, value: object) -> str:
    if type(value) not in (str, int) or not str(value).strip():
        raise Invalid(f"filters.{field}", "must be text, and not empty")
    return str(value)
