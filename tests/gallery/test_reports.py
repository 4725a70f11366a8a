from stillme import Gallery


def test_status_names_who_needs_attention(gallery, crowd):
    crowd.enroll(gallery, "steady", "drifter", "missed", "twin")
    gallery.enroll("other twin", crowd.vector("twin"))
    for step in range(18):
        crowd.visit(gallery, "steady", source="door")
        gallery.verify("drifter", crowd.vector("drifter") + step / 10 * crowd.vector("beard", 0))
        gallery.verify("missed", crowd.vector("missed", noise=3.5))
    status = gallery.status()
    concerns = {(concern.person, concern.kind) for concern in status.concerns}
    assert concerns >= {
        ("drifter", "drifting"),
        ("missed", "often missed"),
        ("twin", "easily confused"),
    }
    assert "steady" not in dict(concerns)
    assert (status.people, status.sightings, status.pending) == (5, 54, 54)
    assert status.verify.evidence
    assert (
        status.sources["door"].value
        == gallery.verify("steady", crowd.vector("steady"), source="door").threshold
    )


def test_benefit_counts_what_learning_let_in(crowd):
    gallery = Gallery(":memory:", policy="fifo")
    gallery.enroll("Ada", crowd.vector("Ada", noise=1.6))
    for _ in range(30):
        gallery.verify("Ada", crowd.vector("Ada", noise=1.1), at=crowd.later())
        gallery.update()
    benefit = gallery.benefit()
    assert benefit.sightings == 30
    assert benefit.accepted > benefit.accepted_without_learning > 0


def test_returning_unknown_faces_are_grouped_and_can_be_enrolled(gallery, crowd):
    crowd.enroll(gallery, "Ada")
    couriers = crowd.visit(gallery, "courier", times=3)
    crowd.visit(gallery, "Ada", "Ada", "passer-by")
    (group,) = gallery.returning_unknowns()
    assert {sighting.id for sighting in group} == {match.sighting for match in couriers}
    gallery.enroll("Cy", gallery.sighting_face(group[0].id))
    assert gallery.verify("Cy", crowd.vector("courier"))
    gallery.dismiss([sighting.id for sighting in group])
    assert gallery.returning_unknowns() == []


def test_members_who_were_missed_are_counted_and_strangers_are_not(gallery, crowd):
    crowd.enroll(gallery, "Ada", "Ben")
    named, *_ = crowd.visit(gallery, "Ada", "Ben", "stranger", times=2, source="door")
    gallery.verify("Ada", crowd.face("Ben"), source="door")
    gallery.configure(threshold=0.95)
    missed = crowd.visit(gallery, "Ada", times=5, source="gate")
    gallery.confirm(missed[0].sighting, "Ada")  # which leaves it a miss
    gallery.reject(named.sighting)
    door, gate = (gallery.benefit(source=source) for source in ("door", "gate"))
    assert (door.sightings, door.members, door.missed) == (7, 3, 0)
    assert (gate.members, gate.missed, gate.missed_without_learning) == (5, 5, 5)
    assert sum(day.missed for day in gallery.benefit().days) == 5
    concerns = {(concern.person, concern.kind) for concern in gallery.status().concerns}
    assert concerns == {("Ada", "often missed")}
