"""Sources, receivers, liveness, suspension, checksums, and records of changes and erasures."""

import secrets
import zlib
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op

from stillme.records.text import search_key

revision = "0003"
down_revision = "0002"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def _columns(required: dict[str, Any], optional: dict[str, Any]) -> list[sa.Column[Any]]:
    return [
        sa.Column("id", Id, primary_key=True, autoincrement=False),
        *(sa.Column(name, kind, nullable=False) for name, kind in required.items()),
        *(sa.Column(name, kind) for name, kind in optional.items()),
    ]


def _leased_table(name: str, required: dict[str, Any], optional: dict[str, Any]) -> None:
    required |= {"name": sa.Text, "version": sa.BigInteger, "enabled": sa.Boolean}
    optional |= {"url": sa.LargeBinary, "shown_url": sa.Text}
    optional |= {"holder": sa.Text, "held_until": sa.Double}
    name_key = sa.Column("name_key", sa.Text, nullable=False, unique=True)
    op.create_table(name, *_columns(required, optional), name_key)


def _with_checksum(column: str, plain: bytes) -> bytes:
    """A vector that is plainly damaged already gets a wrong one."""
    checksum = zlib.crc32(plain)
    if column == "vector":
        with np.errstate(all="ignore"):
            squares = np.square(np.frombuffer(plain, "<f4", len(plain) // 4)).sum()
        checksum ^= not abs(squares - 1) < 0.001
    return plain + checksum.to_bytes(4, "little")


def _add_checksums(table_name: str, name: str) -> None:
    table, connection = sa.table(table_name, sa.column("id"), sa.column(name)), op.get_bind()
    first = sa.select(table).where(table.c[name].is_not(None)).order_by(table.c.id).limit(500)
    change, query = sa.update(table).where(table.c.id == sa.bindparam("row")), first
    while rows := connection.execute(query).all():
        connection.execute(change, [{"row": i, name: _with_checksum(name, v)} for i, v in rows])
        query = first.where(table.c.id > rows[-1].id)


def _add_search_keys() -> None:
    connection = op.get_bind()
    if people := connection.execute(sa.text("SELECT id, name FROM people")).all():
        keys = [{"id": person, "key": search_key(name)} for person, name in people]
        connection.execute(sa.text("UPDATE people SET search_key = :key WHERE id = :id"), keys)
    op.create_index("ix_people_search_key", "people", ["search_key"])


def upgrade() -> None:
    if not op.get_bind().scalar(sa.text("SELECT lock FROM stillme_gallery")):
        for table in ("faces", "staged_vectors", "sightings"):
            _add_checksums(table, "vector")
        for table, name in (("crops", "crop"), ("sightings", "crop"), ("arrays", "content")):
            _add_checksums(table, name)
    for table, name, kind, default in (
        ("stillme_gallery", "last_entry", sa.BigInteger, "0"),
        ("stillme_gallery", "uid", sa.Text, ""),
        ("stillme_gallery", "backup_at", sa.Double, None),
        ("stillme_gallery", "updated_at", sa.Double, None),
        ("people", "search_key", sa.Text, ""),
        ("people", "announced", sa.Boolean, sa.true()),
        ("people", "suspended", sa.Boolean, sa.false()),
        ("people", "ends_at", sa.Double, None),
        ("people", "erase_at", sa.Double, None),
        ("sightings", "coherence", sa.Double, None),
        ("sightings", "crop_until", sa.Double, None),
        ("sightings", "live", sa.Boolean, None),
        ("sightings", "refusal", sa.Text, None),
        ("events", "live", sa.Boolean, None),
        ("events", "refusal", sa.Text, None),
        ("access_keys", "last_used_at", sa.Double, None),
    ):
        op.add_column(
            table, sa.Column(name, kind, nullable=default is None, server_default=default)
        )
    op.execute(f"UPDATE stillme_gallery SET uid = '{secrets.token_hex(8)}'")
    last_run = "SELECT max(at) FROM updates WHERE kind = 'update'"
    op.execute(f"UPDATE stillme_gallery SET updated_at = ({last_run})")
    _add_search_keys()
    _leased_table(
        "sources",
        {"stranger_minutes": sa.Double},
        dict.fromkeys(("liveness", "region", "certificate", "error"), sa.Text)
        | {"false_accept_rate": sa.Double, "connected": sa.Boolean, "last_frame": sa.Double},
    )
    _leased_table(
        "receivers",
        dict.fromkeys(("kind", "sources", "options", "memory"), sa.Text)
        | {"cursor": sa.BigInteger, "failures": sa.Integer},
        {"secret": sa.LargeBinary, "only": sa.Text, "failure": sa.Text}
        | {"delivered_at": sa.Double, "failed_at": sa.Double},
    )
    op.create_table(
        "audit_log",
        *_columns(
            {"at": sa.Double, "stored_at": sa.Double, "by_key": sa.Boolean}
            | {"actor": sa.Text, "action": sa.Text},
            {"person_id": Id} | dict.fromkeys(("subject", "before", "after"), sa.Text),
        ),
    )
    op.create_table(
        "erasures", sa.Column("mark", sa.Text, primary_key=True), sa.Column("merged_into", Id)
    )
    for table, name in (
        ("people", "erase_at"),
        ("sightings", "crop_until"),
        ("audit_log", "person_id"),
    ):
        given = sa.text(f"{name} IS NOT NULL")
        op.create_index(
            f"ix_{table}_{name}", table, [name], sqlite_where=given, postgresql_where=given
        )
