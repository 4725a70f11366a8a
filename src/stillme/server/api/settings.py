"""Settings and status."""

from dataclasses import fields
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import Query
from pydantic import ConfigDict, create_model

from stillme.errors import PolicyError
from stillme.policies import POLICIES
from stillme.records import Benefit, Losses, Settings
from stillme.server.api import shapes
from stillme.server.api.shapes import Asked
from stillme.server.guard import TheGallery, guarded

router = guarded("admin", prefix="/v1", tags=["gallery"])

if TYPE_CHECKING:
    SettingsChanges = Asked
else:
    SettingsChanges = create_model(
        "SettingsChanges",
        __config__=ConfigDict(extra="forbid", allow_inf_nan=False),
        **{setting.name: (setting.type, setting.default) for setting in fields(Settings)},
    )

Force = Annotated[bool, Query(description="Take a fixed threshold that lets strangers in.")]


@router.get("/settings")
def get_settings(gallery: TheGallery) -> Settings:
    return gallery.settings


@router.patch("/settings")
def configure(gallery: TheGallery, body: SettingsChanges, force: Force = False) -> Settings:
    """Change the settings that are given. Only a built-in policy can be named."""
    return gallery.configure(force=force, **_changes(body))


@router.post("/settings/preview")
def preview_configure(gallery: TheGallery, body: SettingsChanges, force: Force = False) -> Losses:
    """What changing these settings would erase. Nothing is changed."""
    return gallery.preview_configure(force=force, **_changes(body))


def _changes(body: SettingsChanges) -> dict[str, Any]:
    changes = body.model_dump(exclude_unset=True)
    # The gallery would import any other name as `module:Class`.
    if "policy" in changes and changes["policy"].partition("+")[0] not in POLICIES:
        raise PolicyError(f"over HTTP the policy is one of {', '.join(POLICIES)}")
    return changes


@router.get("/status", response_model=shapes.Status)
def status(gallery: TheGallery) -> Any:
    """Counts, the thresholds in force with their evidence, and who needs attention."""
    return gallery.status()


@router.get("/benefit")
def benefit(gallery: TheGallery, source: str | None = None) -> Benefit:
    """Recent decisions, beside those of a gallery that never learned."""
    return gallery.benefit(source=source)
