"""The first page: whether learning helps, the thresholds, and who needs attention."""

from starlette.responses import Response

from stillme.server.console.rendering import counted
from stillme.server.console.request import PageRequest
from stillme.server.console.routing import Routes
from stillme.server.console.start import start_page

routes = Routes()

_CONCERNS = 8  # on a page


@routes.page("/")
def overview(request: PageRequest) -> Response:
    status = request.gallery.status()
    if not status.people:
        return start_page(request)
    benefit = request.gallery.benefit(source=request.text("source") or None)
    return request.show(
        "overview.html",
        status=status,
        benefit=benefit,
        camera=request.text("source"),
        sources=request.gallery.sources(),
        backup=request.gallery.backup_taken_at,
        concerns=request.page_of(status.concerns, _CONCERNS),
    )


@routes.action("/backup/accept", overview)
def accept_backup(request: PageRequest) -> Response:
    request.gallery.accept_backup()
    return request.go_to(request.url("/"), "Noted.")


@routes.action("/update", overview)
def update_now(request: PageRequest) -> Response:
    update = request.gallery.update()
    notice = (
        f"Updated from {counted(update.sightings, 'new visit')}: {len(update.learned):,} "
        f"learned, {len(update.dropped):,} dropped, {len(update.held):,} held for review."
    )
    idle = not update.sightings and not update.learned
    return request.go_to(
        request.url("/"), "There is nothing new to learn from." if idle else notice
    )
