"""Lease words to reviewers, index their decisions, and keep the uses of a word that was taken out."""

from __future__ import annotations

from alembic import op
from sqlalchemy import BigInteger, Column, Text

revision = "0005"
down_revision = "0004"

_LEMMA = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.drop_index("ix_events_action", "events")
    op.create_index("ix_events_action_lemma", "events", ["action", "lemma"])
    op.create_table(
        "leases",
        Column("lemma", _LEMMA, primary_key=True),
        Column("reviewer", Text, nullable=False),
        Column("end_unix_time", BigInteger, nullable=False),
    )
    op.create_table(
        "removed",
        Column("lemma", _LEMMA, primary_key=True),
        Column("promoted_unix_time", BigInteger, nullable=False),
        Column("uses", BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
