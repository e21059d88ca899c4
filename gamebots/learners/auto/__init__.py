"""`auto`, the default learner: an off-policy actor and critic."""

from gamebots.learners.auto.learner import Auto

__all__ = ["Auto"]
