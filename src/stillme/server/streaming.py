"""The feed of events as server-sent events."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from starlette.responses import StreamingResponse

from stillme.errors import StorageError
from stillme.notify.messages import encoded, message
from stillme.records import Event
from stillme.server.service import Service

_POLL_EVERY = 0.25  # seconds
_QUIET_FOR = 15  # seconds, between lines that keep proxies from closing the stream
_BATCH = 200


def event_stream(
    service: Service, after: int, wanted: Callable[[Event], bool], admitted: Callable[[], bool]
) -> StreamingResponse:
    """It ends once `admitted` is false, the server stops, or the database fails."""

    def read(cursor: int) -> list[Event] | None:
        with suppress(StorageError):
            events = service.gallery.events(cursor, limit=_BATCH)
            return events if admitted() else None
        return None

    async def lines(cursor: int) -> AsyncIterator[bytes]:
        quiet_until = 0.0
        while not service.closing.is_set():
            if (events := await asyncio.to_thread(read, cursor)) is None:
                return
            for event in filter(wanted, events):
                yield b"id: %d\ndata: %s\n\n" % (event.id, encoded(message(event)))
            cursor = events[-1].id if events else cursor
            if time.monotonic() > quiet_until:
                quiet_until = time.monotonic() + _QUIET_FOR
                yield b"id: %d\n\n" % cursor  # from where a client resumes, even before any event
            if len(events) < _BATCH:
                await asyncio.sleep(_POLL_EVERY)

    unbuffered = {"X-Accel-Buffering": "no"}  # by nginx
    return StreamingResponse(lines(after), headers=unbuffered, media_type="text/event-stream")
