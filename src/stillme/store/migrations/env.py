"""Alembic's entry point."""

from alembic import context

from stillme.store.migrations import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"], version_table=VERSION_TABLE.name
)
context.run_migrations()
