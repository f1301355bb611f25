"""The largest value, such as a batch size, at which a program fits a GPU."""

import bisect
import json
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from .dry import DEFAULT_STEPS, NOTHING_ON_GPU, dry_run
from .errors import DryRunError, InputError
from .invocation import Invocation
from .recording import Recording

BAR_WIDTH = 40


@dataclass(frozen=True)
class Point:
    """One dry run. `needs` is what `fit` gives for it, or None if nothing serves."""

    value: int
    needs: int | None
    fits: bool


@dataclass(frozen=True, repr=False)
class Largest:
    #: None if not even the smallest value fits.
    value: int | None
    #: Every run that was made, by rising value.
    curve: list[Point]
    #: What the GPU leaves the allocator, after the allowance.
    usable: int
    margin_percent: int
    #: As in `fit`: the answer's run shows only a lower bound.
    at_least: bool
    #: Of the answer, or without one of the smallest value.
    recording: Recording

    @property
    def json(self) -> dict[str, Any]:
        return {"value": self.value, "usable": self.usable, "margin_percent": self.margin_percent,
                "at_least": self.at_least, "curve": [asdict(point) for point in self.curve]}

    def __repr__(self) -> str:
        if self.value is None:
            answer = f"Not even {self.curve[0].value} fits."
        elif self.curve[-1].fits:
            answer = f"Every value fits, up to {self.value}."
            if len(self.curve) > 1 and (self.curve[-1].needs or 0) <= (self.curve[-2].needs or 0):
                answer += " But memory stopped growing with it; does the data have that many samples?"
        else:
            answer = f"The largest value that fits is {self.value}."
        if self.at_least:
            answer += " The runs have too few steps to reach a steady state, so a real one may need more."
        lines = [answer, f"This is a prediction from dry runs, with a margin of {self.margin_percent}%. "
                 f"The GPU leaves {self.usable >> 20:,} MiB after its allowance.", "", "   value  needs, MiB  fits"]
        most = max(self.usable, *(point.needs or 0 for point in self.curve), 1)
        for point in self.curve:
            needs = "-" if point.needs is None else f"{-(-point.needs >> 20):,}"
            bar = "#" * -(-(point.needs or most) * BAR_WIDTH // most)
            lines.append(f"{point.value:>8}  {needs:>10}  {'yes' if point.fits else 'no ':4}  {bar}")
        return "\n".join(lines)


def _estimate(curve: list[Point], usable: int) -> float | None:
    """Where the line through the two runs that came nearest to the limit meets it."""
    known = sorted((abs(point.needs - usable), point.value, point.needs) for point in curve if point.needs is not None)
    if len(known) < 2:
        return None
    (_, near, near_needs), (_, far, far_needs) = known[:2]
    slope = (far_needs - near_needs) / (far - near)
    return near + (usable - near_needs) / slope if slope > 0 else None


def search(run: Callable[[int], Recording], values: Sequence[int], gpu: int | str,
           allowance: int | str | None) -> Largest:
    """Memory is nearly linear in most sizes, so this interpolates, and splits the interval where that gains little."""
    if not values or values[0] > values[-1]:
        raise InputError("the values to try must rise, and there must be one")
    fitting, failing = -1, len(values)
    curve: list[Point] = []
    widths: list[int] = []
    position = 0
    while failing - fitting > 1:
        recording = run(values[position])
        answer = json.loads(Invocation("fit", [recording], {"gpu": gpu, "allowance": allowance}).run(json=True).text)
        usable = max(answer["gpu"]["size"] - answer["gpu"]["allowance"], 0)
        curve.append(Point(values[position], answer["capacity"], bool(answer["gpu"]["fits"])))
        if curve[-1].fits or position == 0:
            kept, at_least = recording, answer["at_least"]
        fitting, failing = (position, failing) if curve[-1].fits else (fitting, position)

        widths.append(failing - fitting)
        is_slow = len(widths) > 4 and 2 * widths[-1] > widths[-4]
        estimate = None if is_slow else _estimate(curve, usable)
        if estimate is None and failing == len(values) and len(curve) > 2:
            position = failing - 1
        elif estimate is None or (failing < len(values) and not values[max(fitting, 0)] <= estimate < values[failing]):
            # The middle of their ratio. A second run then stays small, and so is quick.
            position = math.isqrt((fitting + 1) * (failing + 1)) - 1
        else:
            position = bisect.bisect(values, estimate) - 1
        position = min(max(position, fitting + 1), failing - 1)
    margin = json.loads(bytes(kept).partition(b"\n")[0])["margin_percent"]
    curve.sort(key=lambda point: point.value)
    return Largest(values[fitting] if fitting >= 0 else None, curve, usable, margin, at_least, kept)


def largest(fn: Callable[[int], object], *, gpu: int | str, values: Sequence[int] = range(1, 4097),
            allowance: int | str | None = None, steps: int | None = DEFAULT_STEPS,
            world_size: int | None = None) -> Largest:
    """Dry-runs `fn(value)` for a few of the rising `values`. `fn` must make its own model and optimizer."""
    def run(value: int) -> Recording:
        with dry_run(steps=steps, world_size=world_size, gpu=gpu) as recording:
            fn(value)
        if NOTHING_ON_GPU in recording.notes:
            raise DryRunError(NOTHING_ON_GPU)
        return recording

    return search(run, values, gpu, allowance)
