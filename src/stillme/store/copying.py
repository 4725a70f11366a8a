"""Work on whole tables: backups and changes of key."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

from sqlalchemy import Select, Table, bindparam, insert, select, update

from stillme.store import backends, migrations, retention, schema
from stillme.store.codec import Codec
from stillme.store.transaction import Transaction

_PAGE = 500  # rows


def pages(tx: Transaction, query: Select[Any]) -> Iterator[Sequence[Any]]:
    with tx.run(query.execution_options(yield_per=_PAGE)) as result:
        yield from result.mappings().partitions()


def backup(tx: Transaction, file: IO[bytes], folder: Path | None) -> None:
    """A SQLite gallery with the same rows, still encrypted if they were. It is made in `folder`."""
    with ExitStack() as stack:
        # SQLite opens only a path, so its file loses its name before it holds anything.
        descriptor, name = tempfile.mkstemp(prefix="stillme-", dir=folder)
        stack.callback(Path(name).unlink, missing_ok=True)
        scratch = stack.enter_context(os.fdopen(descriptor, "rb"))
        engine = backends.Sqlite(name, create=False).engine
        stack.callback(engine.dispose)
        with engine.connect() as copy:
            copy.exec_driver_sql("PRAGMA journal_mode=OFF")
            copy.exec_driver_sql("PRAGMA synchronous=OFF")
            with suppress(PermissionError):  # Windows keeps the name of an open file
                Path(name).unlink()
            copy.exec_driver_sql("BEGIN")
            migrations.create(copy)
            for table in schema.metadata.sorted_tables:
                for rows in pages(tx, select(table)):
                    copy.execute(insert(table), [dict(row) for row in rows])
            copy.execute(update(schema.header), {"backup_at": time.time()})
            copy.commit()
        shutil.copyfileobj(scratch, file)


def resealed(table: Table, row: Any, old: Codec, new: Codec) -> dict[str, Any]:
    names = schema.sealed_columns(table)
    return dict(row) | {name: row[name] and new.seal(old.unseal(row[name])) for name in names}


def reseal(tx: Transaction, codec: Codec) -> None:
    """Write every sealed value again through another codec."""
    for table in schema.metadata.sorted_tables:
        if not (names := schema.sealed_columns(table)):
            continue
        first = select(table.c.id, *table.c[tuple(names)]).order_by(table.c.id).limit(_PAGE)
        change, query = update(table).where(table.c.id == bindparam("row")), first
        while rows := tx.run(query).mappings().all():
            changes = [resealed(table, row, tx.codec, codec) for row in rows]
            for values in changes:
                values["row"] = values.pop("id")
            tx.run_each(change, changes)
            query = first.where(table.c.id > rows[-1]["id"])
    tx.header.lock = codec.lock
    retention.erase_soon(tx)
