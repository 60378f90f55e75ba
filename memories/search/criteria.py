"""Filters on a memory's metadata, and on when it was observed. Recalls, blocks and lists share them."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Self

from django.db.models import BooleanField, Exists, F, Func, JSONField, OuterRef, Q, Value
from pydantic import BeforeValidator, ConfigDict, Field, StrictBool, StrictFloat, StrictInt, model_validator

from memories.inputs import MAX_PARTS, WITHIN_METADATA_LIMITS, AnyText, Identifier, Input
from memories.models import Evidence

MAX_KEYS = 32
# By a comparison's field: the SQL/JSON path operator that a value must satisfy, or that none may.
AFFIRMED = {"eq": "==", "any_of": "==", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
DENIED = {"ne": "==", "nin": "=="}


# These run first, or the caller would get one complaint for each type that the value might have had.
def _plain(value: object) -> object:
    if not isinstance(value, str | int | float) or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError("must be a string, a number or a boolean")
    return value


def _ordered(value: object) -> object:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("must be a string or a number")
    return _plain(value)


Plain = Annotated[AnyText | StrictBool | StrictInt | StrictFloat, BeforeValidator(_plain)]
Bound = Annotated[AnyText | StrictInt | StrictFloat, BeforeValidator(_ordered)]
Choices = Annotated[list[Plain], Field(min_length=1, max_length=MAX_PARTS)]


class Comparison(Input):
    """All that is given must hold. Where the metadata has a list, one item has to match."""

    model_config = ConfigDict(serialize_by_alias=True)

    eq: Plain | None = None
    ne: Plain | None = None
    any_of: Choices | None = Field(None, alias="in")
    nin: Choices | None = None
    gt: Bound | None = None
    gte: Bound | None = None
    lt: Bound | None = None
    lte: Bound | None = None
    exists: StrictBool | None = None

    @model_validator(mode="after")
    def _compares_something(self) -> Self:
        if all(operand is None for operand in vars(self).values()):
            raise ValueError("give one of eq, ne, in, nin, gt, gte, lt, lte and exists")
        return self


def _as_comparison(value: object) -> object:
    if isinstance(value, list):
        raise ValueError('to match any of several values, write {"in": [...]}')
    if value is None:
        raise ValueError('to match a missing key, write {"exists": false}')
    return value if isinstance(value, dict | Comparison) else {"eq": value}


MetadataFilter = Annotated[
    dict[Identifier, Annotated[Comparison, BeforeValidator(_as_comparison, json_schema_input_type=Plain | Comparison)]],
    Field(max_length=MAX_KEYS),
    WITHIN_METADATA_LIMITS,
]


@dataclass(frozen=True)
class Criteria:
    """False if it admits everything. A revision was observed whenever a piece of its evidence was."""

    metadata: Mapping[str, Comparison] = field(default_factory=dict)
    observed_after: datetime | None = None
    observed_before: datetime | None = None

    def __bool__(self) -> bool:
        return bool(self.metadata) or self.has_period

    @property
    def has_period(self) -> bool:
        return bool(self.observed_after or self.observed_before)

    def condition(self, metadata: str = "metadata", revision: str = "current_revision") -> Q:
        """For families, unless the two fields are named from another table."""
        condition = metadata_matches(self.metadata, metadata)
        if self.has_period:
            bounds = {"observed_at__gte": self.observed_after, "observed_at__lt": self.observed_before}
            cited = Evidence.objects.filter(subject=OuterRef("subject"), revision=OuterRef(revision))
            condition &= Q(Exists(cited.filter(**{test: moment for test, moment in bounds.items() if moment})))
        return condition


def check_period(observed_after: datetime | None, observed_before: datetime | None) -> None:
    if observed_after and observed_before and observed_before < observed_after:
        raise ValueError("observed_before must not come before observed_after")


def metadata_matches(wanted: Mapping[str, Comparison], column: str = "metadata") -> Q:
    if not wanted:
        return Q()
    path, operands = json_path(wanted)
    arguments = (F(column), Value(path), Value(operands, JSONField()))
    return Q(Func(*arguments, function="jsonb_path_exists", output_field=BooleanField()))


def json_path(wanted: Mapping[str, Comparison]) -> tuple[str, dict[str, object]]:
    """The path and the variables for `jsonb_path_exists`. To it, values of different types are never equal."""
    operands: dict[str, object] = {}

    def tests(comparison: Comparison, operators: Mapping[str, str]) -> Iterator[str]:
        for name, operator in operators.items():
            if (operand := getattr(comparison, name)) is not None:
                operands[variable := f"v{len(operands)}"] = operand
                yield f"@ {operator} ${variable}"

    conditions = []
    for key, comparison in wanted.items():
        if affirmed := " && ".join(tests(comparison, AFFIRMED)):
            conditions.append(_has(key, f" ? ({affirmed})"))
        if denied := " || ".join(tests(comparison, DENIED)):
            conditions.append("!" + _has(key, f" ? ({denied})"))
        if comparison.exists is not None:
            conditions.append(_has(key) if comparison.exists else "!" + _has(key))
    return f"lax $ ? ({' && '.join(conditions)})", operands


def _has(key: str, test: str = "") -> str:
    """A dot in a key may be part of its name, or lead into an object."""
    readings = dict.fromkeys([(key,), tuple(key.split("."))])
    places = ("@" + "".join(f".{json.dumps(step, ensure_ascii=False)}" for step in steps) for steps in readings)
    return "(" + " || ".join(f"exists({place}{test})" for place in places) + ")"
