"""Finds what is wrong with a game's frames, and what will hinder a bot that learns it."""
