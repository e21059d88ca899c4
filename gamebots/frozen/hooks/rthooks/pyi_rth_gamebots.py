"""Runs before a frozen game's script. The server and its learners are that same program, started again."""


def _divert() -> None:
    import runpy
    import sys

    if sys.argv[1:4] in (["-P", "-m", "gamebots_server"], ["-P", "-m", "gamebots_server.learner_main"]):
        del sys.argv[:3]
        runpy.run_module(sys.argv[0], run_name="__main__")
        sys.exit()


_divert()
del _divert
