"""Give each entry the confidence of its normalized form, and the name of its reference dictionary."""

from __future__ import annotations

from alembic import op
from sqlalchemy import Column, Double, Text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for table in ("events", "entries"):
        op.add_column(table, Column("normalized_confidence", Double, nullable=False, server_default="0"))
        op.add_column(table, Column("reference", Text, nullable=False, server_default=""))
