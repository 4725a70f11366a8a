"""The first format, which later revisions start from."""

revision = "0001"
down_revision = None


def upgrade() -> None:
    """No gallery is older than this."""
