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
