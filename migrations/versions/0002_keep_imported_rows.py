"""Give each entry its normalized form and the rows that a person imported it from."""

from __future__ import annotations

from alembic import op
from sqlalchemy import Column, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for table in ("events", "entries"):
        for name in ("normalized", "imported"):
            op.add_column(table, Column(name, Text, nullable=False, server_default=""))
