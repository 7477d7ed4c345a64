"""What a lexicon changes in a corpus: in its analysis, and in what queries find."""
