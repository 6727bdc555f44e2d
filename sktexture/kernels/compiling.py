"""How every kernel is compiled: serial, without the GIL, on first use, cached on disk."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import overload

from sktexture.image import Array
from sktexture.kernels.compiled_files import CachedKernel

Kernel = Callable[..., Any]


def _interpreted(function: Kernel) -> Kernel:
    """Run a kernel as Python, for a debugger. As when compiled, 0 / 0 is NaN without a warning."""
    return np.errstate(divide="ignore", invalid="ignore", over="ignore")(function)


def _compiler(**choices: object) -> Callable[[Kernel], Kernel]:
    options: Any = {"error_model": "numpy", "fastmath": False, "no_cfunc_wrapper": True} | choices

    def compile_on_first_use(function: Kernel) -> Kernel:
        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            return _interpreted(function)

        call = CachedKernel(function, options).caller()

        # Within other kernels it is an overload, which is not compiled anew for each constant.
        overload(call, jit_options=options, strict=False)(lambda *arguments: function)
        return call

    return compile_on_first_use


def read_only(array: Array) -> Array:
    """View an array as a kernel should get it: numba compiles again for a writable one."""
    view = array.view()
    view.flags.writeable = False
    return view


kernel = _compiler()
# Lets sums be reordered, and so vectorised. NaN and infinity keep their meaning.
vector_kernel = _compiler(fastmath={"reassoc", "contract", "nsz"})
inline_kernel = _compiler(forceinline=True)
