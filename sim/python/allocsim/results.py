"""The program's answers as Python objects."""

import html
import io
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .errors import InputError, MachineError
from .invocation import Invocation

PAGE_COMMANDS = ("replay", "compare")


def _as_fields(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_fields(item) for item in value]
    return Fields(value) if isinstance(value, dict) else value


def _pandas() -> Any:
    try:
        import pandas
    except ImportError:
        raise MachineError("a DataFrame needs pandas; pip install pandas") from None
    return pandas


class Fields:
    """A JSON object, whose keys are attributes. `json` is the plain dict."""

    def __init__(self, members: dict[str, Any]) -> None:
        self.json = members

    def __getattr__(self, key: str) -> Any:
        members = vars(self).get("json", {})
        if key not in members:
            raise AttributeError(f"there is no key {key!r}; there are: {', '.join(members)}")
        return _as_fields(members[key])

    def __getitem__(self, key: str) -> Any:
        return _as_fields(self.json[key])

    def __iter__(self) -> Iterator[str]:
        return iter(self.json)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.json]

    def __eq__(self, other: object) -> bool:
        return self.json == (other.json if isinstance(other, Fields) else other)

    def __repr__(self) -> str:
        return repr(self.json)


class Result(Fields):
    """A command's answer. It prints as the command does, and in a notebook shows the command's page."""

    def __init__(self, invocation: Invocation) -> None:
        # The text is made now, since a trace's file may be gone when it is printed.
        with ThreadPoolExecutor(1) as beside:
            text = beside.submit(invocation.run)
            printed = invocation.run(json=True, **invocation.outputs)
        super().__init__(json.loads(printed.text))
        self.warnings = printed.warnings
        #: The command would exit 1, as when a request fails or the GPU is too small.
        self.has_finding = printed.status != 0
        self._text = text.result().text.rstrip("\n")
        self._invocation = invocation

    def __repr__(self) -> str:
        return self._text

    def page(self) -> str:
        """The HTML that `--html` writes."""
        return self._invocation.written("html")

    def _repr_html_(self) -> str:
        if self._invocation.command not in PAGE_COMMANDS:
            return f"<pre>{html.escape(self._text)}</pre>"
        # In a frame, since the page has its own styles and scripts.
        return (f'<iframe sandbox="allow-scripts" style="width:100%;height:720px;border:0" '
                f'srcdoc="{html.escape(self.page())}"></iframe>')

    def sites_frame(self) -> Any:
        """A DataFrame of the sites at the peak, or for `diff` of those that changed. Of several ranks, the worst."""
        if "sites" in self.json:
            return _pandas().DataFrame(self.json["sites"])
        reports = self._reports()
        worst = next((report for report in reports if report.get("name") == self.json.get("worst")), reports[0])
        return _pandas().DataFrame(worst["explanation"]["peak"]["sites"])

    def ranks_frame(self) -> Any:
        """A DataFrame with a row for each rank, or for each strategy of `compare` and `fit`."""
        return _pandas().json_normalize(self._reports(), max_level=1)

    def timeline_frame(self) -> Any:
        """A DataFrame of what `replay --timeline` writes."""
        return _pandas().read_csv(io.StringIO(self._invocation.written("timeline")))

    def _reports(self) -> list[dict[str, Any]]:
        rows = self.json.get("ranks") or self.json.get("results") or [self.json.get("best") or self.json]
        reports = [report for row in rows if (report := row.get("report", row)) and report.get("explanation")]
        if not reports:
            raise InputError(f"this result of {self._invocation.command} holds no report of a run")
        return reports
