"""The tables. A change here needs a revision in `migrations/versions`.

Times are seconds since 1970; those that decide when something expires are by the gallery's clock.
Ids come from counters in the header, so none is ever used twice.
"""

from enum import IntEnum
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    text,
    true,
)

metadata = MetaData()
Id = BigInteger().with_variant(Integer, "sqlite")  # SQLite's INTEGER key is the row id
LARGEST_ID = 2**63 - 1


class Standing(IntEnum):
    """A face's role for its person."""

    TEMPLATE = 1
    RESERVE = 0  # enrolled, confirmed or of the core, but not a template
    DROPPED = -1  # kept while `undo` can bring it back
    UNDONE = -2  # kept so that it is not learned again
    REJECTED = -3  # kept so that nothing like it is learned


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _key(name: str = "id", *references: ForeignKey) -> Column[Any]:
    return Column(name, Id, *references, primary_key=True, autoincrement=False)


def _sealed(name: str, *, nullable: bool = False) -> Column[Any]:
    """A column that is written and read through the codec."""
    return Column(name, LargeBinary, nullable=nullable, info={"sealed": True})


def _owner(target: str) -> ForeignKey:
    return ForeignKey(target, ondelete="CASCADE")


def _partial(name: str, column: str, condition: str) -> Index:
    return Index(name, column, sqlite_where=text(condition))


def prepare_for_postgres() -> None:
    """Apart from `_partial`, as naming the dialect imports it, which would slow every command."""
    for table in metadata.tables.values():
        for index in table.indexes:
            index.dialect_options["postgresql"]["where"] = index.dialect_options["sqlite"]["where"]


def _review_columns() -> list[Column[Any]]:
    """All of a sighting that can change once it is stored."""
    return [
        Column("vouched_id", Id),
        Column("held_id", Id),
        Column("held_reason", Text),
        Column("usefulness", Double),
        Column("confirmed_id", Id),
        Column("rejected", Boolean),
        _required("learnable", Boolean),
        _required("reviewed", Boolean, default=False),  # confirmed, rejected or dismissed
    ]


REVIEW_COLUMNS = tuple(column.name for column in _review_columns())


def _leased_columns() -> list[Column[Any]]:
    """Of a named thing at a URL, which one server at a time looks after."""
    return [
        _key(),
        _required("name", Text),
        _required("name_key", Text, unique=True),
        _required("version", BigInteger),
        _required("enabled", Boolean),
        _sealed("url", nullable=True),
        Column("shown_url", Text),
        Column("holder", Text),
        Column("held_until", Double),
    ]


header = Table(
    "stillme_gallery",
    metadata,
    _key(),
    _required("settings", Text),
    _required("signature", Text),
    Column("length", Integer),
    _required("state", Text),
    _required("calibration", Text, server_default="{}"),
    _required("lock", Text),
    *(
        _required(name, BigInteger)
        for name in (
            *("epoch", "revision", "stamp", "updated_revision", "seen_through"),
            *("last_person", "last_face", "last_sighting", "last_event", "last_update"),
        )
    ),
    Column("scrub_after", Double),
    _required("scrubbed_at", Double),
    _required("clock", Double, server_default="0"),
    _required("clock_offset", Double, server_default="0"),
    Column("leapt_at", Double),
    _required("last_entry", BigInteger, server_default="0"),
    _required("uid", Text, server_default=""),
    Column("backup_at", Double),
    Column("updated_at", Double),
    _required("profiled_revision", BigInteger, server_default="-1"),
)

# The last revisions that led to this one. Numbers repeat after a restore; stamps do not.
lineage = Table("lineage", metadata, _key("revision"), _required("stamp", BigInteger))

BARRED = "(suspended OR ends_at IS NOT NULL OR erase_at IS NOT NULL)"
people = Table(
    "people",
    metadata,
    _key(),
    _required("name", Text),
    _required("name_key", Text, unique=True),
    _required("search_key", Text, server_default="", index=True),
    _required("details", Text),
    _required("created_at", Double),
    # The log that other processes' indexes follow: when this person's templates last changed.
    _required("revision", BigInteger, index=True),
    _required("announced", Boolean, server_default=true()),
    _required("suspended", Boolean, server_default=false()),
    Column("ends_at", Double),
    Column("erase_at", Double),
    _partial("ix_people_erase_at", "erase_at", "erase_at IS NOT NULL"),
    _partial("ix_people_barred", "id", BARRED),
)

faces = Table(
    "faces",
    metadata,
    _key(),
    Column("person_id", Id, _owner("people.id"), nullable=False, index=True),
    _required("standing", Integer),
    _required("origin", Text),
    _required("seen_at", Double),
    _required("source", Text),
    Column("sighting_id", Id),
    Column("leans_on", Id),  # the confirmed face through which it was learned
    _required("reason", Text),
    Column("digest", Text),  # of the enrolled sample, so that enrolling it again adds nothing
    _required("quality", Double),
    _required("length", Double),
    _sealed("vector"),
    _partial("ix_faces_digest", "digest", "digest IS NOT NULL"),
    _partial("ix_faces_sighting_id", "sighting_id", "sighting_id IS NOT NULL"),
    _partial("ix_faces_set_aside", "standing", "standing < 0"),
)

# Apart from the faces, so that loading the index does not page through pictures.
crops = Table("crops", metadata, _key("id", _owner("faces.id")), _sealed("crop"))

# What the default scorer makes of the faces. A change to its `summarise` must empty this table.
profiles = Table("profiles", metadata, _key(), _sealed("content"))

# Vectors from another model, until `reembed` has them all.
staged = Table(
    "staged_vectors",
    metadata,
    _key("id", _owner("faces.id")),
    _required("signature", Text),
    _required("length", Double),
    _sealed("vector"),
)

sightings = Table(
    "sightings",
    metadata,
    _key(),
    _required("stored_at", Double, index=True),
    _required("seen_at", Double),
    _required("source", Text),
    Column("claimed_id", Id),
    Column("nearest_id", Id),
    _required("accepted", Boolean),  # what was answered, whatever is ruled later
    Column("accepted_without_learning", Boolean),  # null if stored in format 0001
    *_review_columns(),
    _required("score", Double),
    _required("threshold", Double),
    _required("quality", Double),
    _required("length", Double),
    _sealed("vector"),
    _sealed("crop", nullable=True),
    Column("coherence", Double),  # the length of a visit's mean; null if stored before 0003
    Column("crop_until", Double),  # when a stranger's picture goes, or went
    Column("live", Boolean),
    Column("refusal", Text),
    _partial("ix_sightings_crop_until", "crop_until", "crop_until IS NOT NULL"),
)

events = Table(
    "events",
    metadata,
    _key(),
    _required("stored_at", Double),
    _required("seen_at", Double, index=True),
    _required("kind", Text),
    _required("source", Text),
    Column("person_id", Id),  # claimed, or recognised by `identify`
    _required("accepted", Boolean),
    _required("score", Double),
    _required("threshold", Double),
    Column("sighting_id", Id),
    _required("reason", Text),
    Column("box", Text),
    Column("request", Text),
    Column("live", Boolean),
    Column("refusal", Text),
    _partial("ix_events_person_id", "person_id", "person_id IS NOT NULL"),
    _partial("ix_events_request", "request", "request IS NOT NULL"),
)

updates = Table(
    "updates",
    metadata,
    _key(),
    _required("at", Double),
    Column("stored_at", Double),  # null if stored in format 0001
    _required("kind", Text),
    _required("sightings", Integer),
    _required("last_sighting", BigInteger),
    _required("undone", Boolean),
    Column("state_before", Text),  # null once it may not be brought back
    Column("calibration_before", Text),
    Column("notes", Text),  # JSON
)

steps = Table(
    "steps",
    metadata,
    _key("update_id", _owner("updates.id")),
    _key("position"),
    Column("person_id", Id, _owner("people.id"), nullable=False, index=True),
    Column("face_id", Id, index=True),  # null for a sighting that was held back
    Column("sighting_id", Id),
    Column("before", Integer),  # a Standing; null for a new face
    Column("after", Integer),
    _required("reason", Text),
)

# How each sighting that an update changed stood before it, for `undo`.
earlier_reviews = Table(
    "earlier_reviews",
    metadata,
    _key("update_id", _owner("updates.id")),
    _key("sighting_id", _owner("sightings.id")),
    *_review_columns(),
    Index("ix_earlier_reviews_sighting_id", "sighting_id"),
)

# The arrays of policy states and calibrations, each stored once however many share it.
arrays = Table("arrays", metadata, Column("id", Text, primary_key=True), _sealed("content"))

sources = Table(
    "sources",
    metadata,
    *_leased_columns(),
    Column("liveness", Text),
    Column("false_accept_rate", Double),
    Column("region", Text),  # JSON
    _required("stranger_minutes", Double),
    Column("certificate", Text),
    Column("connected", Boolean),  # these three are the holder's report
    Column("last_frame", Double),
    Column("error", Text),
)

receivers = Table(
    "receivers",
    metadata,
    *_leased_columns(),
    _required("kind", Text),
    _sealed("secret", nullable=True),
    _required("sources", Text),  # JSON
    Column("only", Text),
    _required("options", Text),  # JSON
    _required("cursor", BigInteger),
    Column("delivered_at", Double),
    Column("failure", Text),
    Column("failed_at", Double),
    _required("failures", Integer),
    _required("memory", Text),  # JSON
)

audit = Table(
    "audit_log",
    metadata,
    _key(),
    _required("at", Double),
    _required("stored_at", Double),
    _required("actor", Text),
    _required("by_key", Boolean),
    _required("action", Text),
    Column("person_id", Id),
    Column("subject", Text),  # if it is not a person
    Column("before", Text),  # JSON
    Column("after", Text),
    _partial("ix_audit_log_person_id", "person_id", "person_id IS NOT NULL"),
)

# What was erased or revoked, by marks that name nobody, so that a restore can do it again.
erasures = Table(
    "erasures",
    metadata,
    Column("mark", Text, primary_key=True),
    Column("merged_into", Id),  # the person whom they were merged into, until that one is erased
)


def sealed_columns(table: Table) -> list[str]:
    return [column.name for column in table.columns if column.info.get("sealed")]
