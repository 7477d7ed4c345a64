"""A base dictionary: its files, families, conjugation and tagger."""
