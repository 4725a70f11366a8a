import json

from standardwebhooks import Webhook

from stillme import Gallery
from stillme.cli import main
from tests.support.receivers import Hook


def test_a_webhook_is_added_tested_listed_and_removed(place, capsys):
    def webhooks(*arguments, code=0):
        assert main(["webhooks", *arguments]) == code
        return capsys.readouterr().out.strip()

    Gallery(place).close()
    with Hook() as hook:
        secret = webhooks("add", "app", f"{hook.url}?key=hunter2", "--only", "unknown")
        webhooks("add", "app", hook.url, code=2)
        webhooks("add", "other", hook.url, "--only", "friends", code=2)
        webhooks("test", "app")
    Webhook(secret).verify(hook.taken[0][2], hook.taken[0][1])
    assert json.loads(listed := webhooks("list", "--json"))["only"] == "unknown"
    assert "hunter2" not in listed + webhooks("list") and secret not in listed
    webhooks("remove", "app")
    assert webhooks("list") == ""
