"""Give each lexicon a key for the ids that it shows, and a place for what its stream taught of the base."""

from __future__ import annotations

import secrets

from alembic import op
from sqlalchemy import Column, LargeBinary, column, table

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("dictionary", Column("label_key", LargeBinary))
    op.add_column("dictionary", Column("taught", LargeBinary))
    dictionary = table("dictionary", column("label_key", LargeBinary))
    op.execute(dictionary.update().values(label_key=secrets.token_bytes(32)))
