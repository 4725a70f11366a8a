"""The gallery as a whole: backups, exports, imports and a change of model.

No file on the way has a name, and no request names a path.
"""

from collections.abc import Callable, Iterator
from io import BytesIO
from tempfile import TemporaryFile
from typing import IO, Any

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import Field

from stillme.errors import ModelError
from stillme.gallery import Gallery
from stillme.records import Reembedding
from stillme.server.api.parameters import Name
from stillme.server.api.shapes import Answer, Asked
from stillme.server.guard import TheGallery, guarded
from stillme.server.uploads import MAX_UPLOAD, allow_body
from stillme.store import exports
from stillme.vision import list_models

router = guarded("admin", prefix="/v1", tags=["gallery"])

_CONTENT = {
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
}
_FILE: dict[str, Any] = {"response_class": StreamingResponse, "responses": {200: _CONTENT}}


class Imported(Answer):
    people: int


class Move(Asked):
    model: str
    cropped: bool | None = None
    drop_missing: bool = False
    force: bool = Field(False, description="Even if the new model is clearly worse here.")


@router.get("/backup", **_FILE)
def backup(gallery: TheGallery) -> StreamingResponse:
    """A consistent copy as a SQLite gallery, encrypted if this one is."""
    return _download(gallery.backup, "stillme-backup.db")


@router.get("/export", **_FILE)
def export(gallery: TheGallery) -> StreamingResponse:
    """The whole gallery in the export format, which is not encrypted."""
    return _download(gallery.export, "stillme-export.zip")


@router.get("/people/{name}/export", **_FILE)
def export_person(gallery: TheGallery, name: Name) -> StreamingResponse:
    return _download(lambda file: gallery.export(file, name), "stillme-person.zip")


@router.post("/import", openapi_extra={"requestBody": _CONTENT})
async def restore(request: Request, gallery: TheGallery) -> Imported:
    """A new gallery becomes the exported one. Any other gains the people that it lacks."""
    allow_body(request, MAX_UPLOAD)
    return Imported(people=await run_in_threadpool(_restore, gallery, await request.body()))


@router.post("/reembed")
def reembed(gallery: TheGallery, body: Move) -> Reembedding:
    """Move to another built-in model. The old one serves until it is done."""
    _require_no_path(gallery, body.model)
    return gallery.reembed(**body.model_dump())


def _require_no_path(gallery: Gallery, model: object) -> None:
    named = [spec.name for spec in list_models()]
    if model not in (*named, gallery.settings.model) and not str(model).startswith("external:"):
        raise ModelError(f"over HTTP the model is one of {', '.join(named)}")


def _restore(gallery: Gallery, content: bytes) -> int:
    with exports.read(BytesIO(content)) as export:
        _require_no_path(gallery, export.header.parsed_settings.model)
    return gallery.restore(BytesIO(content))


def _download(write: Callable[[IO[bytes]], None], filename: str) -> StreamingResponse:
    def chunks() -> Iterator[bytes]:
        with TemporaryFile() as file:
            write(file)
            file.seek(0)
            yield b""
            yield from iter(lambda: file.read(2**20), b"")

    next(content := chunks())  # so that an error comes before the status is sent
    headers = {"Content-Disposition": f'attachment; filename="{filename}"'}
    return StreamingResponse(content, headers=headers, media_type="application/octet-stream")
