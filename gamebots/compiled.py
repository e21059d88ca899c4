"""The one way that gamebots compiles a hot loop."""

import contextlib
import functools
import hashlib
import importlib
import os
import pickle
import re
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, overload

import llvmlite.binding as llvm
import numba
import platformdirs
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

# Everything in fastmath but its promise that no value is NaN or infinite, which blinds isfinite.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}
_NO_BITCODE = llvm.parse_assembly("").as_bitcode()
_PROJECT_IMPORT = re.compile(r"^from (gamebots[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def cache_folder() -> Path:
    return Path(os.environ.get("GAMEBOTS_CACHE") or platformdirs.user_cache_path("gamebots")) / "kernels"


@functools.cache
def load_compiler() -> None:
    """Load the part of numba that cached code links to. Only compiling needs the rest, which is slow."""
    for module in ("numba.cpython.hashing", "numpy.ma"):
        importlib.import_module(module)
    rtsys.initialize(cpu_target.target_context)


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


def _rebuilt(context: Any, symbols: list[str], library: Any, *rest: Any) -> Any:
    """Most of loading is parsing the bitcode, which only a caller that is being compiled needs."""
    name, kind, (machine_code, bitcode) = library
    context.codegen()._engine._defined_symbols.update(symbols)
    compiled = CompileResult._rebuild(context, (name, kind, (machine_code, _NO_BITCODE)), *rest)
    compiled.library._get_module_for_linking = functools.cache(lambda: llvm.parse_bitcode(bitcode))
    return compiled


class _Cache(NullCache):
    """A file with a checksum for each signature, so that any trouble costs only a compile.

    numba's own cache numbers its files through an index with no lock, so two processes can file one
    signature's code under another. It also raises on a cut file, a full disk or a read-only install.
    """

    def __init__(self, function: Any) -> None:
        self._function = function
        self._folder = cache_folder() / _source_hash(function.__module__)

    def load_overload(self, signature: Any, context: Any) -> Any:
        load_compiler()
        with contextlib.suppress(OSError):
            content = self._file(signature, context.codegen()).read_bytes()
            if content[4:] and content[:4] == zlib.crc32(content[4:]).to_bytes(4):
                return _rebuilt(context, *pickle.loads(content[4:]))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # addresses, which hold only in this process
            module = compiled.library._final_module
            symbols = [s.name for s in (*module.functions, *module.global_variables) if not s.is_declaration]
            content = dumps((symbols, *compiled._reduce()))
            with contextlib.suppress(OSError):
                self._folder.mkdir(parents=True, exist_ok=True)
                self._file(signature, compiled.codegen).write_bytes(zlib.crc32(content).to_bytes(4) + content)

    def _file(self, signature: Any, codegen: Any) -> Path:
        function = self._function
        enclosed = dumps([cell.cell_contents for cell in function.__closure__ or ()])
        place = function.__module__, function.__qualname__, function.__code__.co_firstlineno
        key = place, enclosed, str(signature), codegen.magic_tuple(), numba.__version__, sys.version
        return self._folder / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}.nbc"


class _SelfContained(JITCodeLibrary):
    """Code that keeps its own copies of its callees.

    Each copy is optimised in its own way and rounds differently. numba lets the first one loaded serve every
    caller, so a seed would give one result just after compiling, and another from the cache.
    """

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # which keeps a copy for callers, as it is now
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                function.linkage = "internal"
        super()._finalize_final_module()


class _Compiler(Compiler):
    def __init__(self, typing_context: Any, target_context: Any, _: None, *rest: Any) -> None:
        library = _SelfContained(target_context.codegen(), "kernel")
        library.enable_object_caching()
        super().__init__(typing_context, target_context, library, *rest)


@overload
def kernel[Function: Callable[..., Any]](function: Function, /) -> Function: ...
@overload
def kernel[Function: Callable[..., Any]](
    *, allocates: bool = ..., exact: bool = ..., inner: bool = ...
) -> Callable[[Function], Function]: ...
def kernel(
    function: Any = None, /, *, allocates: bool = False, exact: bool = False, inner: bool = False
) -> Any:
    """Compile with numba, cached on disk.

    A kernel counts no references, so views are free; one that makes or returns arrays says `allocates`.
    `exact` keeps floating-point operations as written, for rules that must repeat on any processor.
    Only other kernels may call an `inner` one: unpacking named tuples from Python is slow to compile.
    """
    if function is None:
        return functools.partial(kernel, allocates=allocates, exact=exact, inner=inner)
    compile_ = numba.njit(
        pipeline_class=_Compiler,
        nogil=True,
        error_model="numpy",
        fastmath=False if exact else _FAST_MATH,
        no_cfunc_wrapper=True,
        no_cpython_wrapper=inner,
        _nrt=allocates,
    )
    dispatcher = compile_(function)
    if not inner:
        dispatcher._cache = _Cache(function)
    return dispatcher
