"""The first page: whether learning helps, the thresholds, and who needs attention."""

from starlette.responses import Response

from stillme.server.console.rendering import counted
from stillme.server.console.routing import Routes
from stillme.server.console.start import start_page
from stillme.server.console.visit import PageRequest

routes = Routes()

_CONCERNS = 8  # on a page


@routes.page("/")
def overview(visit: PageRequest) -> Response:
    status = visit.gallery.status()
    if not status.people:
        return start_page(visit)
    concerns = visit.paged(lambda limit, offset: status.concerns[offset:][:limit], _CONCERNS)
    benefit = visit.gallery.benefit(source=visit.text("source") or None)
    return visit.show(
        "overview.html",
        status=status,
        benefit=benefit,
        camera=visit.text("source"),
        sources=visit.gallery.sources(),
        backup=visit.gallery.backup_taken_at,
        concerns=concerns,
    )


@routes.action("/backup/accept", overview)
def accept_backup(visit: PageRequest) -> Response:
    visit.gallery.accept_backup()
    return visit.go_to(visit.url("/"), "Noted.")


@routes.action("/update", overview)
def update_now(visit: PageRequest) -> Response:
    update = visit.gallery.update()
    notice = (
        f"Updated from {counted(update.sightings, 'new visit')}: {len(update.learned):,} "
        f"learned, {len(update.dropped):,} dropped, {len(update.held):,} held for review."
    )
    idle = not update.sightings and not update.learned
    return visit.go_to(visit.url("/"), "There is nothing new to learn from." if idle else notice)
