"""Proximal policy optimisation, for games that give millions of cheap steps."""

from gamebots.learners.ppo.learner import Ppo

__all__ = ["Ppo"]
