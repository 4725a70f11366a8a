"""Stored profiles and indexes, for large galleries and long feeds."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.add_column(
        "stillme_gallery",
        sa.Column("profiled_revision", sa.BigInteger, nullable=False, server_default="-1"),
    )
    op.create_table(
        "profiles",
        sa.Column("id", Id, primary_key=True, autoincrement=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_index("ix_events_seen_at", "events", ["seen_at"])
    barred = sa.text("(suspended OR ends_at IS NOT NULL OR erase_at IS NOT NULL)")
    op.create_index(
        "ix_people_barred", "people", ["id"], sqlite_where=barred, postgresql_where=barred
    )
