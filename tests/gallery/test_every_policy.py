"""Properties of a live gallery, whichever policy it runs."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stillme import Gallery
from stillme.policies import POLICIES, find_policy
from tests.support.galleries import Crowd, template_ids

CAPPED = [name for name in POLICIES if find_policy(name).capped]
VISITS = st.lists(st.lists(st.sampled_from("ABCXY"), min_size=1, max_size=10), max_size=4)


def live(policy, seed, cap, enrolled, visits):
    """The gallery, and its templates and scores before each recorded update and at the end."""
    gallery, crowd = Gallery(":memory:", policy=policy, max_templates=cap), Crowd(seed)
    for name in "ABC":
        gallery.enroll(name, *(crowd.vector(name) for _ in range(enrolled)))
    probes = [crowd.vector(name) for name in "ABCX"]
    moments = []
    for batch in [list("ABCA"), *visits]:
        crowd.visit(gallery, *batch)
        before = template_ids(gallery), gallery.scores(probes)
        if gallery.update().id is not None:
            moments.append(before)
    return gallery, probes, [*moments, (template_ids(gallery), gallery.scores(probes))]


@pytest.mark.parametrize("policy", CAPPED)
@settings(max_examples=4, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 99), st.integers(1, 4), st.integers(1, 5), VISITS)
def test_cap_repeatability_and_undo(policy, seed, cap, enrolled, visits):
    gallery, probes, moments = live(policy, seed, cap, enrolled, visits)
    _, _, repeated = live(policy, seed, cap, enrolled, visits)
    for (templates, scores), (templates_again, scores_again) in zip(moments, repeated, strict=True):
        assert all(1 <= len(ids) <= cap for ids in templates.values())
        assert templates == templates_again
        np.testing.assert_array_equal(scores, scores_again)
    for templates, scores in reversed(moments[:-1]):
        gallery.undo()
        assert template_ids(gallery) == templates
        np.testing.assert_array_equal(gallery.scores(probes), scores)
