"""Recording in the ledger when access is withdrawn, so that a restore does not give it back.

A grant is one right of one holder: a key that works, a role, a user's flag, a place in a group. Django's admin and
its cascades change most of them with no function of ours in between, so the models' signals are watched.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.contrib.auth.models import Group, User
from django.db.models import ManyToManyField, Model, QuerySet, signals

from lifecycle.privacy import ledger
from memories.models import ApiKey
from memories.projects.keys import revoke_key

Row = TypeVar("Row", bound=Model)

USER_FLAGS = ("is_active", "is_staff", "is_superuser")


@dataclass(frozen=True)
class Grants(Generic[Row]):
    """The grants that a model's rows hold."""

    model: type[Row]
    # A row's grants, by their sealed names.
    held_by: Callable[[Row], set[str]]
    # Takes the named grants from a row.
    withdraw: Callable[[Row, Collection[str]], object]
    # The rows that may hold a row's grants, if others than itself can.
    alike: Callable[[Row], QuerySet[Row]] | None = None
    # Whether a new row can give a grant that was withdrawn before.
    recurring: bool = False

    def stored(self, rows: Iterable[Row]) -> set[str]:
        return {grant for row in rows for grant in self.held_by(row)}


_tracked: list[Grants[Any]] = []


def track(grants: Grants[Row]) -> None:
    """Record each change that `save` or `delete` makes to these grants. The caller provides the transaction."""

    def before(instance: Any, **arguments: Any) -> None:
        instance._stored_rows = list(grants.model._base_manager.filter(pk=instance.pk)) if instance.pk else []
        instance._stored_grants = grants.stored(instance._stored_rows)

    def after(instance: Any, created: bool = False, **arguments: Any) -> None:
        if created and not grants.recurring:
            return
        held = grants.stored(grants.model._base_manager.filter(pk=instance.pk))
        others = [other for row in instance._stored_rows if grants.alike for other in grants.alike(row)]
        _record(instance._stored_grants - grants.stored(others) - held, held - instance._stored_grants)

    _tracked.append(grants)
    for signal in (signals.pre_save, signals.pre_delete):
        signal.connect(before, grants.model, weak=False)
    for signal in (signals.post_save, signals.post_delete):
        signal.connect(after, grants.model, weak=False)


def track_keys_and_users() -> None:
    track(Grants(ApiKey, _key_grants, lambda key, _: revoke_key(key)))
    track(Grants(User, lambda user: set(_flag_grants(user)), _clear_flags))
    for relation in (User.groups, User.user_permissions, Group.permissions):
        _track_links(relation.field)


def withdraw_again(changes: Iterable[ledger.LedgerChange]) -> int:
    """Take away each grant whose last change withdrew it. Nothing is ever granted. Returns how many were held."""
    last = {grant: change.changed for change in changes for grant in change.targets}
    withdrawn = {grant for grant, changed in last.items() if changed == ledger.Changed.WITHDRAWN}
    repeated = 0
    for grants in _tracked if withdrawn else ():
        for row in grants.model._base_manager.select_related():
            if held := grants.held_by(row) & withdrawn:
                grants.withdraw(row, held)
                repeated += len(held)
    return repeated


def _record(withdrawn: set[str], granted: set[str]) -> None:
    for changed, grants in ((ledger.Changed.WITHDRAWN, withdrawn), (ledger.Changed.GRANTED, granted)):
        if grants:
            ledger.record_change(ledger.LedgerChange(changed=changed, targets=sorted(grants)))


def _key_grants(key: ApiKey) -> set[str]:
    return set() if key.revoked_at else {ledger.seal("api key", key.digest)}


def _identity(row: Model) -> str:
    # After a restore a user's number may be given out again. The admin's form drops the time's fraction of a second.
    return f"{row.pk}@{int(row.date_joined.timestamp())}" if isinstance(row, User) else str(row.pk)


def _flag_grants(user: User) -> dict[str, str]:
    return {ledger.seal("user", _identity(user), flag): flag for flag in USER_FLAGS if getattr(user, flag)}


def _clear_flags(user: User, grants: Collection[str]) -> None:
    User.objects.filter(pk=user.pk).update(**{_flag_grants(user)[grant]: False for grant in grants})


def _track_links(field: "ManyToManyField[Any, Any]") -> None:
    """The rows of a many-to-many relation, which send a signal of their own."""
    links: Any = field.remote_field.through
    ends = (field.m2m_field_name(), field.m2m_reverse_field_name())

    def held_by(link: Model) -> set[str]:
        return {ledger.seal(links._meta.db_table, *(_identity(getattr(link, end)) for end in ends))}

    def changing(instance: Any, action: str, reverse: bool, **arguments: Any) -> None:
        held = grants.stored(links.objects.filter(**{ends[reverse]: instance}).select_related())
        if action.startswith("pre_"):
            instance._stored_links = held
        else:
            _record(instance._stored_links - held, held - instance._stored_links)

    grants = Grants(links, held_by, lambda link, _: link.delete())
    _tracked.append(grants)
    signals.m2m_changed.connect(changing, links, weak=False)
