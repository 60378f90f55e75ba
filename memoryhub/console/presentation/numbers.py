"""Formatting numbers for display. None is shown as "no data"."""

from django.utils.translation import gettext as _


def percent(share: float | None) -> str:
    if share is None:
        return _("no data")
    # One failure in ten thousand must not round to a perfect record, nor one success to none.
    shown = min(max(share, 0.001), 0.999) if 0 < share < 1 else share
    return f"{shown * 100:.1f}".removesuffix(".0") + "%"


def score(value: float | None) -> str:
    return _("no data") if value is None else f"{value:.2f}"


def count(value: float | None) -> str:
    return _("no data") if value is None else f"{value:,.0f}"


def milliseconds(value: float | None) -> str:
    if value is None:
        return _("no data")
    if value < 1000:
        return f"{value:.{1 if value < 10 else 0}f}".removesuffix(".0") + " ms"
    amount, unit = (value / 1000, "s") if value < 120_000 else (value / 60_000, "min")
    if value >= 7_200_000:
        amount, unit = value / 3_600_000, "h"
    return f"{amount:,.1f}".removesuffix(".0") + f" {unit}"


def seconds(value: float | None) -> str:
    return milliseconds(None if value is None else value * 1000)
