"""Candidates no longer expire with a block, and the blocks' lists of lemmas are compressed.

The evidence stays as it is. A learner reads its first format too, and soon compacts it into the current one.
"""

from __future__ import annotations

import zlib

from alembic import op
from sqlalchemy import BigInteger, LargeBinary, column, select, table

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.drop_column("candidates", "block")
    connection = op.get_bind()
    blocks = table("blocks", column("id", BigInteger), column("sightings", LargeBinary))
    for number in connection.scalars(select(blocks.c.id)).all():
        plain = connection.execute(select(blocks.c.sightings).where(blocks.c.id == number)).scalar_one()
        connection.execute(
            blocks.update().where(blocks.c.id == number).values(sightings=zlib.compress(plain, 1))
        )
