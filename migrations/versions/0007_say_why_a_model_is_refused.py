"""Say why a model was refused."""

from __future__ import annotations

from alembic import op
from sqlalchemy import Column, Text

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("models", Column("refusal", Text))
    op.execute("UPDATE models SET refusal = 'no_better' WHERE status = 'refused'")
