"""Format versions. A revision's file is named VERSION_what_it_does.py.

A new gallery is made straight from the schema. Alembic is loaded only to upgrade an old one.
"""

from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, insert, inspect, select

from stillme.errors import StorageError
from stillme.store import schema

FOLDER = Path(__file__).parent
VERSION_TABLE = Table(
    "stillme_version", MetaData(), Column("version_num", String(32), primary_key=True)
)


def known_versions() -> list[str]:
    return sorted(path.name.partition("_")[0] for path in FOLDER.glob("versions/[0-9]*.py"))


def stored_version(connection: Connection, label: str) -> str | None:
    """None for an empty database. Anything else that we cannot open is refused."""
    tables = inspect(connection).get_table_names()
    if not tables:
        return None
    if VERSION_TABLE.name not in tables:
        raise StorageError(f"{label} is not a stillme gallery: it holds other tables")
    version = connection.scalar(select(VERSION_TABLE))
    if version not in known_versions():
        raise StorageError(
            f"{label} has format {version}, from a newer stillme; "
            f"this one reads up to {known_versions()[-1]}, so upgrade it"
        )
    return str(version)


def create(connection: Connection) -> None:
    schema.metadata.create_all(connection, checkfirst=False)
    VERSION_TABLE.create(connection)
    connection.execute(insert(VERSION_TABLE), {"version_num": known_versions()[-1]})


def upgrade(connection: Connection) -> None:
    """Every step runs in the caller's transaction, so a crash leaves the old format whole."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(config, "head")
