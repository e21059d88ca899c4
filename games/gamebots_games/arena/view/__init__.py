"""Draws the arena, and makes its sounds. Nothing here changes a match."""
