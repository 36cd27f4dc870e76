"""Makes Python import the project from Afterpass's shadow copy, never from the checkout.

Python loads this at start-up, after the .pth files by which an editable install names the
checkout. Putting the copy first would not be enough: a module that the copy lacks would still be
found in the checkout. So every way there is redirected.
"""

from __future__ import annotations

import atexit
import os
import sys

# Not from `typing`, which would slow the start of every process.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CHECKOUT = os.environ.get("AFTERPASS_CHECKOUT", "")
COPY = os.environ.get("AFTERPASS_COPY", "")
LOADED = os.environ.get("AFTERPASS_LOADED", "")
INSTALLED = {"site-packages", "dist-packages"}


def within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def redirect(path: Any) -> Any:
    if not (CHECKOUT and isinstance(path, str) and os.path.isabs(path)):
        return path
    real = os.path.realpath(path)
    if within(real, COPY) or not within(real, CHECKOUT):
        return path
    inner = os.path.relpath(real, CHECKOUT)
    # The environment, and even Python itself, may be kept in the checkout.
    homes = [os.path.realpath(home) for home in (sys.prefix, sys.base_prefix)]
    if INSTALLED.intersection(inner.split(os.sep)) or any(
        within(real, home) and not within(CHECKOUT, home) for home in homes
    ):
        return path
    return os.path.normpath(os.path.join(COPY, inner))


class RedirectedFinder:
    """Wraps an import hook that an editable install added."""

    def __init__(self, finder: Any) -> None:
        self.finder = finder

    def __getattr__(self, name: str) -> Any:
        return getattr(self.finder, name)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec = self.finder.find_spec(name, path, target)
        if spec is None:
            return None
        folders = spec.submodule_search_locations
        moved = None if folders is None else [redirect(folder) for folder in folders]
        origin = redirect(spec.origin)
        if origin != spec.origin:
            from importlib.util import spec_from_file_location

            if not os.path.exists(origin):
                return None
            return spec_from_file_location(name, origin, submodule_search_locations=moved)
        if folders is not None and moved != list(folders):
            spec.submodule_search_locations = moved
        return spec


def redirect_path() -> None:
    sys.path[:] = [redirect(entry) for entry in sys.path]
    # After the standard library, and before any installed copy of the project.
    installed = [at for at, entry in enumerate(sys.path) if os.path.basename(entry) in INSTALLED]
    at = installed[0] if installed else len(sys.path)
    roots = os.environ.get("AFTERPASS_SOURCE_ROOTS", "").split(os.pathsep)
    sys.path[at:at] = [os.path.normpath(root) for root in roots if root]


def redirect_finders() -> None:
    for name, module in list(sys.modules.items()):
        # setuptools keeps its tables in a module, and reads them from two kinds of hook.
        if name.startswith("__editable__"):
            mapping = getattr(module, "MAPPING", {})
            mapping.update({key: redirect(path) for key, path in mapping.items()})
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = [redirect(path) for path in paths]
    for at, finder in enumerate(sys.meta_path):
        home = getattr(finder, "__module__", None) or ""
        is_known = home.startswith(("_frozen_importlib", "_distutils_hack", "__editable__"))
        if hasattr(finder, "find_spec") and not is_known:
            sys.meta_path[at] = RedirectedFinder(finder)


def is_a_stray(name: str, path: str, homes: list[str]) -> bool:
    if within(path, COPY):
        return False
    if INSTALLED.intersection(path.split(os.sep)):
        # An installed copy of one of the project's own packages.
        roots = os.environ.get("AFTERPASS_SOURCE_ROOTS", "").split(os.pathsep)
        own = (os.path.join(root, name, "__init__.py") for root in roots if root)
        return "." not in name and any(map(os.path.isfile, own))
    return not any(within(path, home) for home in homes)


def note_strays() -> None:
    """Lists the modules that came from neither the copy nor an installation."""
    homes = [os.path.realpath(home) for home in (sys.prefix, sys.base_prefix)]
    homes = [home for home in homes if not within(CHECKOUT or COPY, home)]
    homes.append(os.path.dirname(os.path.realpath(os.__file__)))
    strays = ""
    for name, module in list(sys.modules.items()):
        if name == "__main__" or not issubclass(type(module), type(sys)):
            continue
        # Not `getattr`, which would wake a lazy module.
        path = object.__getattribute__(module, "__dict__").get("__file__")
        if (
            isinstance(path, str)
            and os.path.isabs(path)
            and is_a_stray(name, path, homes)
            and is_a_stray(name, os.path.realpath(path), homes)
        ):
            strays += path + "\n"
    # A process that has given up the right to write must still end quietly.
    if strays and os.access(os.path.dirname(LOADED), os.W_OK):
        with open(LOADED, "ab") as listing:
            listing.write(os.fsencode(strays))


def run_hidden_sitecustomize() -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != here]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if COPY:
    redirect_path()
    redirect_finders()
    atexit.register(note_strays)
    run_hidden_sitecustomize()
