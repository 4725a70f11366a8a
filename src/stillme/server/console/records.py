"""The history of learning, with undo, and the audit log."""

from functools import partial
from itertools import count

from starlette.responses import Response

from stillme.gallery import Gallery
from stillme.records import Change, Update
from stillme.server.console.routing import Routes
from stillme.server.console.visit import PageRequest

routes = Routes()

_UPDATES, _ENTRIES = 10, 50  # on a page


@routes.page("/history")
def history_page(visit: PageRequest) -> Response:
    person = visit.person() if visit.text("person") else None
    return visit.show(
        "history.html",
        person=person,
        updates=visit.paged(
            partial(visit.gallery.history, person.name if person else None), _UPDATES
        ),
        # One person's page hides the rest of what an undo would take back.
        undoable=None if person else _newest_standing(visit.gallery),
        changes=_changes,
    )


@routes.action("/history/undo", history_page)
def undo(visit: PageRequest) -> Response:
    take_back = visit.gallery.retract if visit.text("retract") else visit.gallery.undo
    undone = take_back(visit.number("update"))
    back = visit.url("/history", page=visit.text("page"))
    return visit.go_to(back, f"Undid {undone.kind} #{undone.id}.")


@routes.page("/audit")
def audit_page(visit: PageRequest) -> Response:
    person = visit.person() if visit.text("person") else None
    name, before = person.name if person else None, visit.number("before", 0) or None
    found = visit.gallery.audit(name=name, before=before, limit=_ENTRIES + 1)
    more = len(found) > _ENTRIES
    return visit.show("audit.html", person=person, entries=found[:_ENTRIES], more=more)


def _newest_standing(gallery: Gallery) -> int | None:
    offsets = count()
    while updates := gallery.history(limit=1, offset=next(offsets)):
        if not updates[0].undone:
            return updates[0].id
    return None


def _changes(update: Update) -> list[tuple[str, Change]]:
    kinds = {"Learned": update.learned, "Dropped": update.dropped, "Held": update.held}
    kinds["In reserve"] = update.reserved
    return [(verb, change) for verb, changes in kinds.items() for change in changes]
