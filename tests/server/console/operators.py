"""The console as a browser without JavaScript sees it."""

import re
from html import unescape

from tests.support.servers import client_for


def words(response):
    """What a reader sees."""
    return " ".join(unescape(re.sub(r"<[^>]*>", "", response.text)).split())


def value_of(response, name):
    return unescape(re.search(f'name="{name}" value="([^"]*)"', response.text)[1])


class Operator:
    def __init__(self, url, **options):
        self.client = client_for(f"{url}/console", follow_redirects=True, **options)
        self.token = value_of(self.get("/login"), "csrf")

    def logged_in(self, key):
        self.token = value_of(self.post("/login", key=key), "csrf")
        return self

    def get(self, path, **query):
        return self.client.get(path, params=query or None)

    def post(self, path, photos=None, **fields):
        files = [("photo", named) for named in (photos or {}).items()]
        return self.client.post(path, data={"csrf": self.token} | fields, files=files or None)
