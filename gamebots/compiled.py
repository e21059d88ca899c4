"""The one way that gamebots compiles a hot loop."""

import functools
import hashlib
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
import platformdirs
from numba.core.registry import cpu_target

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything in fastmath but its promise that no value is NaN or infinite, which blinds isfinite.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}
_PROJECT_IMPORT = re.compile(r"^from (gamebots[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def cache_folder() -> Path:
    return Path(os.environ.get("GAMEBOTS_CACHE") or platformdirs.user_cache_path("gamebots")) / "kernels"


def load_compiler() -> None:
    """Finish importing numba, which otherwise happens inside the first call of a kernel."""
    cpu_target.target_context.refresh()


@functools.cache
def _source_hash(module: str) -> str:
    """Covers the module and all that it imports from gamebots: numba alone misses an edit to a callee."""
    source = Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")
    digest = hashlib.sha256(source.encode())
    for parent, names in _PROJECT_IMPORT.findall(source):
        for name in re.findall(r"\w+", names):
            imported = f"{parent}.{name}" if f"{parent}.{name}" in sys.modules else parent
            if imported in sys.modules:
                digest.update(_source_hash(imported).encode())
    return digest.hexdigest()[:16]


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, allocates: bool = ..., exact: bool = ...) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, *, allocates: bool = False, exact: bool = False) -> Any:
    """Compile with numba, cached on disk.

    A kernel counts no references, so views are free; one that makes or returns arrays says `allocates`.
    `exact` keeps floating-point operations as written, for rules that must repeat on any processor.
    """
    if function is None:
        return functools.partial(kernel, allocates=allocates, exact=exact)
    compile_ = numba.njit(
        cache=True,
        nogil=True,
        error_model="numpy",
        fastmath=False if exact else _FAST_MATH,
        no_cfunc_wrapper=True,
        _nrt=allocates,
    )
    # numba reads the folder as it decorates, so a game's own kernels keep their own.
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder() / _source_hash(function.__module__))
    try:
        return compile_(function)
    finally:
        numba.config.CACHE_DIR = users_folder
