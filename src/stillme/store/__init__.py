"""The gallery's database. One code path serves SQLite and PostgreSQL."""

from stillme.store.database import Store
from stillme.store.transaction import Header, Transaction

__all__ = ["Header", "Store", "Transaction"]
