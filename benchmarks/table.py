"""Printing the benchmark's rows, each beside its limit and its aim."""

from collections.abc import Callable
from statistics import median

Timed = Callable[[], float]


def heading() -> None:
    _print_row("", "Ours", "Beside", "Ratio", "Limit", "Aim", "")


def compare(
    label: str, ours: Timed, beside: Timed, repeats: int, limit: float | None = None, aim: float | None = None
) -> None:
    """The two run in turn, so that a drift in the machine's speed touches both."""
    own_times = []
    other_times = []
    for _ in range(repeats):
        own_times.append(ours())
        other_times.append(beside())
    own = median(own_times)
    other = median(other_times)
    ratio = own / other
    targets = _target(limit, "×"), _target(aim, "×")
    _print_row(label, f"{own:.3f} s", f"{other:.3f} s", f"{ratio:.2f}×", *targets, _verdict(ratio, limit))


def megabytes(label: str, size: float, limit: float | None = None, aim: float | None = None) -> None:
    _print_row(label, f"{size:.0f} MB", "", "", _target(limit, " MB"), _target(aim, " MB"), _verdict(size, limit))


def seconds(label: str, duration: float) -> None:
    _print_row(label, f"{duration:.3f} s", "", "", "", "", "")


def share(label: str, value: float, least: float) -> None:
    verdict = "ok"
    if value < least:
        verdict = "UNDER"
    _print_row(label, f"{value:.3f}", "", "", f"≥ {least:g}", "", verdict)


def remark(text: str) -> None:
    print(f"  ({text})", flush=True)


def _target(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    return f"{value:g}{unit}"


def _verdict(value: float, limit: float | None) -> str:
    if limit is None:
        return ""
    if value > limit:
        return "OVER"
    return "ok"


def _print_row(label: str, ours: str, beside: str, ratio: str, limit: str, aim: str, verdict: str) -> None:
    print(f"{label:66} {ours:>9} {beside:>9} {ratio:>6} {limit:>7} {aim:>6}  {verdict}".rstrip(), flush=True)
