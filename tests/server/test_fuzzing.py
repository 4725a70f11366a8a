"""schemathesis, against every operation in the OpenAPI description.

STILLME_FUZZ sets the examples for each, for a longer run than the suite's.
"""

import os

import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

EXAMPLES = int(os.environ.get("STILLME_FUZZ", "4"))
QUICK = settings(
    max_examples=EXAMPLES,
    phases=[Phase.generate],
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)


def test_no_request_gets_a_500_or_an_answer_outside_the_description(served, admin, photo):
    gallery, ada = served.gallery, served.gallery.faces(photo(1))
    door = served.keyring.create("door", "device", may_vouch=True)[1]
    schema = schemathesis.openapi.from_dict(admin.get("/openapi.json").json())
    defaults, statuses = gallery.settings, set()
    for result in schema.get_all_operations():
        operation = result.ok()
        if operation.path.endswith("/stream"):  # it never ends
            continue
        gallery.configure(**vars(defaults))
        gallery.enroll("0", ada)  # the name that is tried first
        gallery.identify(ada)
        headers = {"x-api-key": door if operation.path == "/v1/vouch" else served.key}
        cases = operation.as_strategy(schemathesis.GenerationMode.POSITIVE)

        @QUICK
        @seed(0)
        @given(cases | operation.as_strategy(schemathesis.GenerationMode.NEGATIVE))
        def fuzz(case):
            if isinstance(case.body, dict) and isinstance(case.body.get("url"), str):
                case.body["url"] = f"{served.url}/healthz"  # never a host that was made up
            response = case.call(base_url=served.url, headers=headers)  # noqa: B023
            case.validate_response(response, [not_a_server_error, response_schema_conformance])
            statuses.add(response.status_code)

        fuzz()
    assert {200, 404, 422} <= statuses
