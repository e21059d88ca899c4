"""The classic line of reinforcement learning, as hosted learners. See docs/learners.md."""
