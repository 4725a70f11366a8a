"""The gallery's database. One code path serves SQLite and PostgreSQL."""

from stillme.store import access  # noqa: F401  (its tables are part of the format)
from stillme.store.database import Store
from stillme.store.transaction import Header, Transaction

__all__ = ["Header", "Store", "Transaction"]
