"""Runs a game in any language as headless copies, and serves them in turn."""
