"""Firefox, over WebDriver BiDi. Playwright drives only its own build of it."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.support.servers import wait_until

_PREFERENCES = {
    "network.dns.disabled": True,  # so that it reaches nothing but the test's server
    "network.proxy.type": 0,
    "fission.autostart": False,  # fewer processes to start
    "dom.ipc.processPrelaunch.enabled": False,
    "media.navigator.streams.fake": True,
    "media.navigator.permission.disabled": True,
}
_FIND = """(selector, text) => document.readyState === "complete" && [
    ...document.querySelectorAll(selector)
].find((one) => one.checkVisibility() && one.textContent.includes(text))"""


def find_firefox():
    return next(filter(None, map(shutil.which, ["firefox-esr", "firefox"])), None)


@contextmanager
def firefox(folder):
    """A tab of a headless Firefox that keeps its files in the folder."""
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in _PREFERENCES.items())
    (folder / "user.js").write_text("\n".join(lines))
    command = [find_firefox(), "--headless", "--no-remote", "--profile", folder]
    command += ["--remote-debugging-port", "0"]
    announcement = folder / "WebDriverBiDiServer.json"

    def port():
        assert process.poll() is None, "Firefox has exited"
        text = announcement.read_text() if announcement.exists() else ""
        return text.rstrip().endswith("}") and json.loads(text)["ws_port"]

    with subprocess.Popen(command, env=os.environ | {"HOME": str(folder)}) as process:
        try:
            address = f"ws://127.0.0.1:{wait_until(port, 'Firefox', 180)}/session"
            with connect(address, proxy=None, open_timeout=180, ping_interval=None) as socket:
                yield Tab(socket)
        finally:
            process.kill()


class Tab:
    def __init__(self, socket):
        self._socket, self.script_errors = socket, []
        self._call("session.new", capabilities={})
        self._context = self._call("browsingContext.create", type="tab")["context"]
        self._call("session.subscribe", events=["log.entryAdded"], contexts=[self._context])
        size = {"width": 1280, "height": 1600}  # so that nothing needs scrolling to
        self._call("browsingContext.setViewport", context=self._context, viewport=size)

    def go(self, url):
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def find(self, selector, text=""):
        """Waits for a visible element that holds the text."""

        def found():
            # While one page gives way to the next, this may be an error.
            answer = self._send(
                "script.evaluate",
                expression=f"({_FIND})({json.dumps(selector)}, {json.dumps(text)})",
                target={"context": self._context},
                awaitPromise=False,
            )
            return answer.get("result", {}).get("result", {}).get("sharedId")

        return {"sharedId": wait_until(found, f"{selector} with {text!r}")}

    def click(self, selector, text=""):
        origin = {"type": "element", "element": self.find(selector, text)}
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [move, *presses])

    def type(self, selector, text):
        self.click(selector)
        self._perform("key", [{"type": k, "value": c} for c in text for k in ("keyDown", "keyUp")])

    def choose_file(self, selector, path):
        element = self.find(selector)
        self._call("input.setFiles", context=self._context, element=element, files=[str(path)])

    def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._call("input.performActions", context=self._context, actions=[source])

    def _call(self, method, **parameters):
        answer = self._send(method, **parameters)
        assert answer["type"] == "success", answer
        return answer["result"]

    def _send(self, method, **parameters):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        while (message := json.loads(self._socket.recv(timeout=180)))["type"] == "event":
            if message["params"]["type"] == "javascript" and message["params"]["level"] == "error":
                self.script_errors.append(message["params"]["text"])
        return message
