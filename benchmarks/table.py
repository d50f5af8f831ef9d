"""Printing the benchmark's rows, each beside its limit and its aim."""

from collections.abc import Callable
from statistics import median

Timed = Callable[[], float]


def heading() -> None:
    _row("", "Ours", "Baseline", "Ratio", "Limit", "Aim")


def compare(label: str, ours: Timed, baseline: Timed, repeats: int, limit: float = 0, aim: float = 0) -> None:
    """The two sides alternate, so that a drift in the machine's speed touches both. A limit or aim of 0 is none."""
    own, other = map(median, zip(*[(ours(), baseline()) for _ in range(repeats)], strict=True))
    _row(label, f"{own:.3f} s", f"{other:.3f} s", f"{own / other:.2f}×", *_judged(own / other, limit, aim, "×"))


def megabytes(label: str, size: float, limit: float = 0, aim: float = 0) -> None:
    _row(label, f"{size:.0f} MB", "", "", *_judged(size, limit, aim, " MB"))


def seconds(label: str, duration: float) -> None:
    _row(label, f"{duration:.3f} s")


def share(label: str, value: float, least: float) -> None:
    _row(label, f"{value:.3f}", limit=f"≥ {least:g}", verdict="ok" if value >= least else "UNDER")


def remark(text: str) -> None:
    print(f"  ({text})", flush=True)


def _judged(value: float, limit: float, aim: float, unit: str) -> tuple[str, str, str]:
    """The cells of the limit, the aim and the verdict."""
    if not limit:
        return "", "", ""
    return f"{limit:g}{unit}", f"{aim:g}{unit}" if aim else "", "ok" if value <= limit else "OVER"


def _row(
    label: str, ours: str, baseline: str = "", ratio: str = "", limit: str = "", aim: str = "", verdict: str = ""
) -> None:
    print(f"{label:66} {ours:>9} {baseline:>9} {ratio:>6} {limit:>7} {aim:>6}  {verdict}".rstrip(), flush=True)
