"""Keep word vectors between retrainings."""

from __future__ import annotations

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, LargeBinary

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "vectors",
        Column(
            "version", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False
        ),
        Column("space", LargeBinary, nullable=False),
        Column("weights", LargeBinary, nullable=False),
    )
