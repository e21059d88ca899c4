"""Self-play against a league of past snapshots and scripted players."""
