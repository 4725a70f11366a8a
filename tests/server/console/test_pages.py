"""The pages over plain HTTP, as they work without JavaScript."""

import re

import pytest

from tests.server.console.operators import Operator, value_of, words
from tests.support.photos import backdrop, encoded, portrait, scene

SETTINGS = {
    "false_accept_rate": "0.001",
    "policy": "anchored",
    "max_templates": "6",
    "keep_crops": "on",
    "sighting_days": "30",
    "max_sightings": "5000",
    "event_days": "90",
    "max_events": "500000",
    "audit_days": "365",
}


def photo(person, number=1):
    return encoded(portrait(person, number, 224))


def test_an_empty_gallery_says_what_to_do(operator):
    assert "Add a camera" in words(operator.get("/"))
    for path in ("/people", "/review", "/review?unknown=1", "/history", "/events"):
        assert 'class="empty"' in operator.get(path).text


def test_the_overview_reports_the_gallery_and_updates_it(operator, gallery, crowd):
    crowd.enroll(gallery, "Ada", "Ben")
    crowd.visit(gallery, "Ada", "Ben", "stranger", times=4, source="door")
    assert "Updated from 12 new visits" in words(response := operator.post("/update"))
    status = gallery.status()
    assert status.pending == 0
    assert "to check a name" in words(response) and status.verify.evidence in words(response)
    assert "Named 8 of 8" in words(response)
    crowd.visit(gallery, "Ada", source="gate")
    assert "Of 1 recent visit," in words(operator.get("/", source="gate"))
    assert "Updated from" not in words(operator.get("/"))  # a notice shows once


def test_people_are_searched_and_paged(operator, gallery, crowd):
    names = [f"R&D {number:03}" for number in range(60)]
    gallery.enroll_many((name, crowd.face(name)) for name in [*names, "Zoe"])
    first = operator.get("/people", q="r&d")
    onward = re.search(r'rel="next" href="/console([^"]*)"', first.text)[1].replace("&amp;", "&")
    second = operator.get(onward)
    assert re.findall(r"R&D \d+", words(first) + words(second)) == names
    assert "Zoe" not in words(second) and 'rel="next"' not in second.text
    assert operator.get("/names", q="zo").json() == ["Zoe"]


def test_events_are_filtered_and_paged(operator, gallery, crowd):
    crowd.enroll(gallery, "Ada", "Ben")
    crowd.visit(gallery, "Ada", times=53, source="door")
    crowd.visit(gallery, "Ben", times=2, source="gate")
    assert operator.get("/events", name="ada", page=2).text.count("<bdi>door") == 3
    assert "<bdi>door" not in operator.get("/events", source="gate").text
    mistyped = operator.get("/events", name="Adda")
    assert (mistyped.status_code, value_of(mistyped, "name")) == (404, "Adda")
    assert operator.get("/events", to="yesterday").status_code == 422


def test_a_refused_rename_keeps_what_was_typed(operator, gallery, crowd):
    crowd.enroll(gallery, "Ada", "Ben")
    response = operator.post("/people/1/rename", name="ben")
    assert (response.status_code, value_of(response, "name")) == (409, "ben")
    assert "Ben is already enrolled" in words(response)


def test_a_form_that_is_sent_again_repeats_nothing(operator, gallery, crowd):
    crowd.enroll(gallery, "Ada", "Ben")
    sighting = crowd.visit(gallery, "Ada")[0].sighting
    once = value_of(operator.get("/people/1"), "once")
    for _ in range(2):  # neither a question nor a failure counts
        assert "no more alike" in words(operator.post("/people/1/merge", into="Ben", once=once))
        assert operator.post("/people/1/rename", name="Ben", once=once).status_code == 409
    for path in ("/people/1/confirm", "/people/2/delete"):
        first, second = (operator.post(path, sighting=sighting, once=once) for _ in range(2))
        assert first.is_success and second.is_success and "already sent" in words(second)


def test_a_merge_asks_first(operator, gallery, crowd):
    crowd.enroll(gallery, "Ada", "Ben")
    question = operator.post("/people/1/merge", into="ben")
    assert gallery.count_people() == 2
    answer = operator.post("/people/1/merge", into="Ben", agreed=value_of(question, "agreed"))
    assert answer.url.path == "/console/people/2"
    assert gallery.person("Ben").enrolled == 2


def test_a_persons_faces_are_confirmed_rejected_and_reset(operator, gallery, crowd):
    crowd.enroll(gallery, "Ada")
    for match in crowd.visit(gallery, "Ada", times=2):
        page = operator.post("/people/1/confirm", sighting=match.sighting)
    assert page.text.count('<circle class="lesson"') == gallery.person("Ada").learned == 2
    operator.post("/people/1/reset")
    assert gallery.person("Ada").learned == 0
    operator.post("/history/undo", update=gallery.history()[0].id)
    wrong = gallery.templates("Ada")[-1].id
    operator.post("/people/1/reject", template=wrong)
    assert wrong not in [template.id for template in gallery.templates("Ada")]


def test_undo_refuses_when_the_page_was_out_of_date(operator, gallery, crowd):
    crowd.enroll(gallery, "Ada")
    first, second = (match.sighting for match in crowd.visit(gallery, "Ada", times=2))
    gallery.confirm(first, "Ada")
    seen = value_of(operator.get("/history"), "update")
    gallery.confirm(second, "Ada")
    assert operator.post("/history/undo", update=seen).status_code == 409
    assert not any(update.undone for update in gallery.history())
    retract = value_of(operator.get("/history"), "retract")
    operator.post("/history/undo", update=seen, retract=retract)
    assert [face.sighting for face in gallery.templates("Ada")] == [None, second]


def test_returning_unknowns_are_confirmed_enrolled_or_dismissed(operator, gallery, crowd):
    crowd.enroll(gallery, "Ada")
    for times, visitor in enumerate(["courier", "newcomer", "Ada with a new look"], 3):
        crowd.visit(gallery, visitor, times=times)

    def answer(name, action="name", **more):
        page = operator.get("/review", unknown=1)
        fields = {field: value_of(page, field) for field in ("group", "sighting")}
        return operator.post(f"/review/{action}?unknown=1", name=name, **fields, **more)

    refused = answer("ada")
    assert "Use this face anyway" in words(refused) and value_of(refused, "name") == "ada"
    assert "Confirmed as Ada" in words(answer("ada", force="on"))
    assert "Enrolled Cy" in words(answer("Cy"))
    assert "No unknown face" in words(answer("", "dismiss"))
    assert gallery.identify(crowd.face("newcomer", 0.2))[0].person == "Cy"
    assert (gallery.names, gallery.person("Ada").learned) == (["Ada", "Cy"], 1)


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (lambda: b"just words", "bad.jpg: the photo is not an image"),
        (lambda: encoded(backdrop((320, 240))), "bad.jpg: no face was found"),
        (lambda: photo(2), "bad.jpg: it looks like Ben"),
    ],
)
def test_a_refused_enrolment_names_the_file_and_keeps_the_name(operator, gallery, second, cause):
    gallery.enroll("Ben", photo(2))
    response = operator.post("/enrol", {"good.jpg": photo(1), "bad.jpg": second()}, name="Ada")
    assert response.is_client_error and cause in words(response)
    assert (value_of(response, "name"), gallery.names) == ("Ada", ["Ben"])


def test_trying_a_photo_stores_nothing(operator, gallery):
    gallery.enroll("Ada", photo(1))
    both = {"both.jpg": encoded(scene((640, 320), portrait(1, 1, 240), portrait(8, 1, 160)))}
    found = words(operator.post("/try", both))
    assert "Ada Accepted" in found and "Unknown Not accepted" in found
    assert "Not verified as Ada" in words(operator.post("/try", {"x": photo(8)}, name="Ada"))
    nobody = {"wall.jpg": encoded(backdrop((320, 240)))}
    assert "No face was found" in words(operator.post("/try", nobody, name="Ada"))
    assert gallery.sightings() == gallery.events() == []


def test_settings_are_saved_and_faults_keep_what_was_typed(operator, gallery):
    assert "Nothing was changed" in words(operator.post("/settings", **SETTINGS))
    wrong = operator.post(
        "/settings", **SETTINGS | {"max_templates": "99", "event_days": "120"}, was=""
    )
    assert "“Faces in use a person” must be from 1 to 64" in words(wrong)
    assert (value_of(wrong, "event_days"), gallery.settings.event_days) == ("120", 90)
    own = operator.post("/settings", **SETTINGS | {"policy": "stillme.policies.fifo:Fifo"})
    assert "one from the list" in words(own)
    operator.post("/settings", **SETTINGS | {"policy": "mdist", "review_only": "on"})
    assert (gallery.settings.policy, gallery.settings.review_only) == ("mdist", True)


def test_a_setting_that_erases_asks_first(operator, gallery, crowd):
    crowd.enroll(gallery, "Ada")
    fields = SETTINGS | {"keep_crops": ""}
    question = operator.post("/settings", **fields)
    assert "erases, for good: every stored picture" in words(question)
    assert gallery.templates("Ada")[0].has_crop
    operator.post("/settings", **fields, agreed=value_of(question, "agreed"))
    assert operator.get("/crop", person=1).headers["content-type"] == "image/svg+xml"


def test_a_key_is_shown_once_and_revoking_it_ends_its_login(server, operator):
    made = operator.post("/keys", name="night shift", scope="admin")
    secret = re.search(r'id="secret">([^<]*)', made.text)[1]
    assert secret not in operator.get("/settings").text
    colleague = Operator(server.url).logged_in(secret)
    assert colleague.post("/keys/revoke", key="Night Shift").status_code == 409
    operator.post("/keys/revoke", key="night shift")
    assert colleague.get("/people").url.path == "/console/login"


def test_nonsense_gets_an_error_page(operator, gallery, crowd):
    crowd.enroll(gallery, "Ada")
    pages = ["/people/{}", "/people?page={}", "/history?person={}", "/events?page={}", "/no/{}"]
    responses = [
        operator.get(page.format(value)) for page in pages for value in ("x", "-1", "²", "9" * 99)
    ]
    actions = ["/enrol", "/try", "/review/confirm", "/history/undo", "/settings", "/keys"]
    for response in responses + [operator.post(action, name="a\0") for action in actions]:
        assert response.is_client_error, response.url
        assert re.search("That did not work|Not here", words(response)), response.url
