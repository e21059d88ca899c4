"""Least-squares reinforcement learning for continuous states and vector actions."""

from gamebots.learners.least_squares.hosted import Fqi, Lspi
from gamebots.learners.least_squares.quadratic import Actions, QuadraticQ
from gamebots.learners.least_squares.solvers import Method, Samples, fqi, lspi, lsq, lstd

__all__ = ["Actions", "Fqi", "Lspi", "Method", "QuadraticQ", "Samples", "fqi", "lspi", "lsq", "lstd"]
