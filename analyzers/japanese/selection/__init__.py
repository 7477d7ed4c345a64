"""Which candidates are words, and at what cost."""
