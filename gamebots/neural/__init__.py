"""The small network that every neural learner shares."""
