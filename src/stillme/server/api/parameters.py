"""Names in paths, and paging."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import Path, Query
from pydantic import AfterValidator, BaseModel, Field
from starlette.types import ASGIApp, Receive, Scope, Send

MAX_PAGE = 1000

Name = Annotated[str, Path(description="Percent-encoded, `/` included."), AfterValidator(unquote)]


class SlashesInNames:
    """Middleware: an encoded `/` stays encoded until the route is chosen and `Name` decodes it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if b"%" in scope.get("raw_path", b"") and scope["path"].startswith("/v1/"):
            parts = map(unquote, scope["raw_path"].split(b"/"))
            scope["path"] = "/".join(p.replace("%", "%25").replace("/", "%2F") for p in parts)
        await self._app(scope, receive, send)


class Paging(BaseModel):
    limit: int = Field(100, ge=1, le=MAX_PAGE)
    offset: int = Field(0, ge=0, le=10**12)

    def page(self, fetch: Callable[..., Sequence[Any]], *arguments: Any) -> dict[str, Any]:
        items = fetch(*arguments, limit=self.limit + 1, offset=self.offset)
        more = len(items) > self.limit
        return {"items": items[: self.limit], "next": self.offset + self.limit if more else None}


class PagingByName(Paging):
    name: str | None = Field(None, description="Only this person's.")


Paged = Annotated[Paging, Query()]
PagedByName = Annotated[PagingByName, Query()]
