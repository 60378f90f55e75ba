"""mem0's filters as conditions on memories. Whatever is not understood is refused, never ignored."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial, reduce
from uuid import UUID

from django.db.models import Q

from memories.errors import Invalid
from memories.inputs import MAX_PARTS
from memoryhub.integrations.mem0.owners import ID_FIELDS, SCOPE_KEYS, STAND_IN, WILDCARD
from memoryhub.integrations.times import read_last_moment, read_time

TIME_COLUMNS = {"created_at": "first_said_at", "timestamp": "first_said_at", "updated_at": "changed_at"}
NAMING_FIELDS = (*ID_FIELDS, "memory_ids", "id")


@dataclass(frozen=True)
class Condition:
    where: Q
    # Everything that it admits is admitted by a user, agent, app, run or memory that it names.
    names_whose: bool = False


def where(filters: object) -> Q:
    condition = _condition(filters)
    if not condition.names_whose:
        raise Invalid("filters", "say whose memories are meant, with user_id, agent_id, app_id or run_id")
    return condition.where


def _condition(filters: object) -> Condition:
    if not isinstance(filters, dict) or not filters:
        raise Invalid("filters", "each filter must be an object, and not an empty one")
    return _all_of([_term(name, value) for name, value in filters.items()])


def _all_of(parts: list[Condition]) -> Condition:
    return Condition(Q(*(part.where for part in parts)), any(part.names_whose for part in parts))


def _term(name: str, value: object) -> Condition:
    if name in ("AND", "OR", "NOT"):
        parts = [_condition(part) for part in _listed(name, value)]
        if name == "AND":
            return _all_of(parts)
        either = reduce(operator.or_, (part.where for part in parts))
        return Condition(~either) if name == "NOT" else Condition(either, all(part.names_whose for part in parts))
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
    elif name == "categories":
        equals, test = partial(_category, name), "eq" if test == "contains" else test
    else:
        raise Invalid(
            f"filters.{name}", f"is not supported with '{test}'" if name == "keywords" else "is not supported"
        )
    return Condition(_compared(name, test, operand, equals), name in NAMING_FIELDS and test in ("eq", "in"))


def _compared(name: str, test: str, operand: object, equals: Callable[[object], Q]) -> Q:
    if test not in ("eq", "ne", "in", "nin"):
        raise Invalid(f"filters.{name}", f"the operator '{test}' is not supported")
    values = _listed(name, operand) if test in ("in", "nin") else [operand]
    found = Q(*map(equals, values), _connector=Q.OR)
    return found if test in ("eq", "in") else ~found


def _owner(field: str, value: object) -> Q:
    name = _name(field, value)
    if field == "user_id":
        return ~Q(subject__name__startswith=STAND_IN) if name == WILDCARD else Q(subject__name=name)
    return Q(scope__has_key=SCOPE_KEYS[field]) if name == WILDCARD else Q(scope__contains={SCOPE_KEYS[field]: name})


def _memory(field: str, value: object) -> Q:
    try:
        return Q(pk=UUID(_name(field, value)))
    except ValueError:
        raise Invalid(f"filters.{field}", "must hold memory ids") from None


def _category(field: str, value: object) -> Q:
    name = _name(field, value)
    if name == WILDCARD:
        return ~Q(type="") | Q(metadata__has_key="categories")
    return Q(type=name) | Q(metadata__contains={"categories": [name]})


def _metadata(key: str, wanted: object) -> Q:
    name = f"metadata.{key}"

    def equals(value: object, *, in_list: bool = False) -> Q:
        if isinstance(value, dict | list):
            raise Invalid(f"filters.{name}", "compare it with text, a number or a boolean")
        if value == WILDCARD:
            return Q(metadata__has_key=key)
        return Q(metadata__contains={key: [value] if in_list else value})

    return Q(
        *(
            equals(operand, in_list=True) | equals(operand)
            if test == "contains"
            else _compared(name, test, operand, equals)
            for test, operand in _tests(name, wanted).items()
        )
    )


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
