"""What both sides of classic_speed.py share. It imports neither library."""

import math

STEPS = {"mountaincar": 50_000, "grid": 50_000, "pendulum": 10_000}
GRID_SIDE, GRID_GOAL, GRID_LIMIT = 8, (7, 7), 100
PENDULUM_LIMIT = 3000


def pendulum_step(angle, spin, action, noise):
    """One Euler step of Lagoudakis and Parr's pendulum."""
    force, cos = 50 * (action - 1) + noise, math.cos(angle)
    turning = 9.8 * math.sin(angle) - 0.05 * spin**2 * math.sin(2 * angle) - 0.1 * force * cos
    return angle + 0.1 * spin, spin + 0.1 * turning / (2 / 3 - 0.1 * cos**2)
