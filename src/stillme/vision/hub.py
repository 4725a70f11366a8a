"""Downloading one public file from the Hugging Face hub, or from a mirror of it.

The hub's own client would retry for half a minute, and report a refusal as a lost connection.
"""

import os
import threading
from concurrent.futures import Future
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from stillme.errors import ModelError

if TYPE_CHECKING:
    import httpx

_HUB = "https://huggingface.co"
_REVISIONS = {
    "opencv/face_detection_yunet": "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
    "opencv/face_recognition_sface": "3d7082438a6e4551e840c9b2bb60b71e8da4b524",
    "garciafido/minifasnet-v2-anti-spoofing-onnx": "d29c87568ca9b5662da803b10f217c4db20b142b",
}
_BRANCH = "main"
_ANSWER_WITHIN, _SILENCE = 3, 60  # seconds


def address(repository: str, file: str) -> str:
    """The URL for a manual download."""
    return _HUB + _paths(repository, file)[0]


def download(repository: str, file: str, target: Path) -> None:
    """No token is sent. A ModelError gives the cause alone."""
    import httpx

    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on"):
        raise ModelError("HF_HUB_OFFLINE is set")
    try:
        patience = float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT") or _ANSWER_WITHIN)
        with httpx.Client(
            base_url=os.environ.get("HF_ENDPOINT") or _HUB,
            follow_redirects=True,
            timeout=httpx.Timeout(max(patience, _SILENCE), connect=_ANSWER_WITHIN),
        ) as client:
            for path in _paths(repository, file):
                with closing(_ask(client, path, patience)) as response:
                    if response.is_success:
                        with target.open("wb") as written:
                            written.writelines(response.iter_bytes())
                        return
                if response.status_code != 404:
                    break
    except httpx.RequestError as error:
        host = error.request.url.host or "HF_ENDPOINT"
        raise ModelError(f"the connection to {host} failed: {error}") from error
    except (httpx.InvalidURL, ValueError, ImportError) as error:  # ImportError: a SOCKS proxy
        raise ModelError(f"a hub or proxy setting cannot be used: {error}") from error
    verdicts = {401: "refused it", 403: "refused it", 404: "does not have it"}
    verdict = verdicts.get(response.status_code, "could not serve it")
    raise ModelError(f"{response.url.host} {verdict} (HTTP {response.status_code})")


def _paths(repository: str, file: str) -> list[str]:
    """The pinned revision, then the branch, which is all that some mirrors hold."""
    revisions = dict.fromkeys((_REVISIONS.get(repository, _BRANCH), _BRANCH))
    return [quote(f"/{repository}/resolve/{revision}/{file}") for revision in revisions]


def _ask(client: httpx.Client, path: str, patience: float) -> httpx.Response:
    """On a thread, as a socket's timeout excludes DNS and restarts at each address."""
    answer: Future[httpx.Response] = Future()
    answered = threading.Event()  # a redirect counts: there is a network
    client.event_hooks = {"response": [lambda _: answered.set()]}

    def send() -> None:
        try:
            answer.set_result(client.send(client.build_request("GET", path), stream=True))
        except Exception as error:
            answer.set_exception(error)
        answered.set()

    threading.Thread(target=send, daemon=True).start()
    if not answered.wait(patience):
        raise ModelError(
            f"{client.base_url.host} did not answer within {patience:g} seconds; "
            "HF_HUB_DOWNLOAD_TIMEOUT allows longer"
        )
    return answer.result()
