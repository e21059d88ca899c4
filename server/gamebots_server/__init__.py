"""The agent server and the command line."""

# The matrices here are small, so threads cost more than they give, and take the game's core.
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")
