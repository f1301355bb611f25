"""CUDA's streams and events. Work takes no time in a dry run, so all that matters is who owns a new block."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from .ledger import Ledger


def nothing(*_: Any, **__: Any) -> None:
    pass


class Event:
    __init__ = record = wait = synchronize = nothing

    def query(self) -> bool:
        return True

    def elapsed_time(self, end: "Event") -> float:
        return 1.0


def members(ledger: Ledger) -> dict[str, Any]:
    """What `torch.cuda` has for streams."""
    numbers = itertools.count()
    streams = {}

    class Stream:
        wait_stream = wait_event = synchronize = nothing
        query = Event.query
        device = torch.device("cuda", 0)
        device_index = 0

        def __init__(self, *_: Any, priority: int = 0, **__: Any) -> None:
            self.priority = priority
            self.stream_id = self.cuda_stream = next(numbers)
            self._entered: list[int] = []
            streams[self.stream_id] = self

        def __enter__(self) -> "Stream":
            self._entered.append(ledger.current.stream)
            set_stream(self)
            return self

        def __exit__(self, *_: object) -> None:
            ledger.current.stream = self._entered.pop()

        def record_event(self, event: Event | None = None) -> Event:
            return event or Event()

        def is_capturing(self) -> bool:
            return False

    def current_stream(*_: Any, **__: Any) -> Stream:
        return streams[ledger.current.stream]

    def set_stream(chosen: Stream) -> None:
        ledger.current.stream = chosen.stream_id

    @contextmanager
    def stream(chosen: Stream | None) -> Iterator[None]:
        with chosen or current_stream():
            yield

    default = Stream()
    return {"Stream": Stream, "Event": Event, "stream": stream, "StreamContext": stream, "set_stream": set_stream,
            "current_stream": current_stream, "default_stream": lambda *_, **__: default}
