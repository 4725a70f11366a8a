"""Importing a collection from a CompreFace server, which is only read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import batched, count
from typing import Any, NamedTuple
from uuid import UUID

import httpx

from stillme.errors import InputError, PhotoError, StillmeError
from stillme.gallery import Gallery
from stillme.jobs.reading import Reading
from stillme.records import Face, Template
from stillme.records.text import name_key
from stillme.vision.bulk import Progress

_API = "/api/v1/recognition"
_PAGE = 1000  # images listed at once
_DOWNLOADS = 32  # photos held at once
_BYSTANDER = 4  # a face this many times smaller in area than the largest


class Refused(NamedTuple):
    person: str
    image_id: str
    reason: str


@dataclass(frozen=True)
class CompreFaceImport:
    people: int  # subjects in the collection
    photos: int
    added: int  # faces that the gallery did not hold before
    refused: tuple[Refused, ...]
    without_photo: tuple[str, ...]  # subjects left with no usable face, who must be enrolled again


def import_compreface(
    gallery: Gallery,
    url: str,
    key: str,
    *,
    dry_run: bool = False,
    force: bool = False,
    progress: Progress | None = None,
) -> CompreFaceImport:
    """Enrol every subject's photos. Running it again adds nothing.

    A dry run does the same on a copy of the enrolled faces, in memory.
    """
    with ExitStack() as stack:
        collection = _Collection(stack.enter_context(_client(url, key)))
        images = collection.images()
        target = (
            stack.enter_context(stand_in(gallery, gallery.enrolled_faces())) if dry_run else gallery
        )
        reading, total = Reading(target), sum(map(len, images.values()))
        refused: list[Refused] = []
        added = done = 0
        for subject, ids in images.items():
            usable: dict[str, list[Face]] = {}
            for image, found in zip(ids, _read(collection, reading, ids), strict=True):
                if isinstance(found, StillmeError):
                    refused.append(Refused(subject, image, str(found)))
                else:
                    usable[image] = _without_bystanders(found)
                done += 1
                if progress:
                    progress(done, total)
            reading.require_current(target)
            outcomes = target.enroll_many([(subject, f) for f in usable.values()], force=force)
            for image, outcome in zip(usable, outcomes, strict=True):
                added += outcome.added
                if outcome.error:
                    refused.append(Refused(subject, image, outcome.error))
        enrolled = set(map(name_key, target.names))
    lacking = (name for name in images if name_key(" ".join(name.split())) not in enrolled)
    return CompreFaceImport(len(images), total, added, tuple(refused), tuple(lacking))


class _Collection:
    def __init__(self, client: httpx.Client) -> None:
        self._client, self._label = client, client.base_url.netloc.decode()

    def images(self) -> dict[str, list[str]]:
        """Each subject's image ids."""
        try:
            subjects = self._get("subjects").json()["subjects"]
            owners, total = self._owners(_PAGE)
            if len(owners) < total:  # its pages have no stable order, so they can overlap
                more, total = self._owners(total)
                owners |= more
        except ValueError, KeyError, TypeError:
            raise InputError(f"{self._label} does not answer as CompreFace does") from None
        if len(owners) < total:
            raise InputError(
                f"{self._label} holds {total:,} images but listed only {len(owners):,}; "
                "nothing was imported, so try again while nobody changes the collection"
            )
        images = defaultdict(list, {str(subject): list[str]() for subject in subjects})
        for image, subject in owners.items():
            images[subject].append(image)
        return dict(images)

    def _owners(self, size: int) -> tuple[dict[str, str], int]:
        """Each listed image's subject, and the total that the server reports."""
        owners = {}
        for page in count():
            listing = self._get("faces", page=page, size=size).json()
            for face in listing["faces"]:
                owners[str(UUID(str(face["image_id"])))] = str(face["subject"])
            if not listing["faces"] or page + 1 >= listing["total_pages"]:
                break
        return owners, int(listing["total_elements"])

    def photo(self, image: str) -> bytes:
        return self._get(f"faces/{image}/img").content

    def _get(self, path: str, **query: Any) -> httpx.Response:
        try:
            response = self._client.get(path, params=query)
        except httpx.HTTPError as error:
            raise InputError(f"cannot reach CompreFace at {self._label}: {error}") from None
        if not response.is_success:  # a redirect too: following it would leak the key
            raise InputError(
                f"{self._label} answered {response.status_code} to GET {response.url.path}: "
                "check the URL, and that the key is that of a recognition service"
            )
        return response


def _client(url: str, key: str) -> httpx.Client:
    if not url.startswith(("http://", "https://")):
        raise InputError("CompreFace's URL starts with http:// or https://, as in http://HOST:8000")
    if not (key.isascii() and key.strip().isprintable() and key.strip()):
        raise InputError("CompreFace's key is a UUID, shown beside its recognition service")
    try:
        base = url.rstrip("/").removesuffix(_API) + _API
        return httpx.Client(base_url=base, headers={"x-api-key": key.strip()}, timeout=60)
    except httpx.InvalidURL as error:
        raise InputError(f"CompreFace's URL is not well formed: {error}") from None


def stand_in(gallery: Gallery, faces: Iterable[Template]) -> Gallery:
    """A gallery in memory with only these faces, on which to try an enrolment."""
    settings = gallery.settings
    copy = Gallery(":memory:", key="", model=settings.model, cropped=settings.cropped)
    copy.enroll_many(((face.person, face.vector) for face in faces), force=True)
    return copy


def _read(
    collection: _Collection, reading: Reading, ids: list[str]
) -> Iterator[list[Face] | StillmeError]:
    for some in batched(ids, _DOWNLOADS, strict=False):
        photos = [collection.photo(image) for image in some]
        for photo, found in zip(photos, reading.photos(photos), strict=True):
            yield found if photo else PhotoError("CompreFace kept no photo of this face")


def _without_bystanders(faces: list[Face]) -> list[Face]:
    """CompreFace allows one face a photo, so far smaller ones are faces that it missed."""
    largest = max((face.box.area for face in faces if face.box), default=0)
    return [face for face in faces if not face.box or face.box.area * _BYSTANDER > largest]
