"""Brings a Python process under Afterpass's debugger: debugpy for a breakpoint, or a tracer."""

from __future__ import annotations

import dis
import itertools
import json
import os
import sys
import tempfile
import threading
from types import CodeType, FrameType
from typing import Any

FOLDER = os.path.dirname(__file__)
MOST_ITEMS = 20
LONGEST_TEXT = 4000
GENERATOR = 0x20 | 0x80 | 0x200
VARIADIC = (0x04, 0x08)

with open(os.path.join(FOLDER, "watch.json"), encoding="utf-8") as source:
    WATCH = json.load(source)
SIGHTINGS = os.open(os.path.join(FOLDER, "sightings"), os.O_WRONLY | os.O_APPEND)


def report(event: str, **fields: Any) -> None:
    os.write(SIGHTINGS, json.dumps({"event": event, **fields}).encode("ascii") + b"\n")


def show(value: Any, depth: int = 2) -> str:
    """As `repr`, but bounded, and with the fields of an object that has no `repr` of its own."""
    kind: Any = type(value)
    try:
        if kind in (list, tuple, set, dict) and value:
            if not depth:
                return f"{kind.__name__} of {len(value)}"
            some = itertools.islice(value, MOST_ITEMS)
            if kind is dict:
                parts = [f"{show(key, 0)}: {show(value[key], depth - 1)}" for key in some]
            else:
                parts = [show(item, depth - 1) for item in some]
            brackets = "[]" if kind is list else "()" if kind is tuple else "{}"
            return brackets[0] + ", ".join(parts + ["…"] * (len(value) > MOST_ITEMS)) + brackets[1]
        if kind.__repr__ is object.__repr__:
            fields = itertools.islice(getattr(value, "__dict__", {}).items(), MOST_ITEMS)
            parts = [f"{name}: {show(it, depth - 1)}" for name, it in fields] if depth else ["…"]
            return f"{kind.__name__} {{{', '.join(parts)}}}"
        return repr(value)[:LONGEST_TEXT].encode("utf-8", "replace").decode()
    except Exception:  # noqa: BLE001 - a half-built object's `repr` may raise anything.
        return f"{kind.__name__} {{…}}"


class Call:
    """The tracing function of one frame. A generator keeps it while it is suspended."""

    def __init__(self, number: int) -> None:
        self.names = {"thread": f"{os.getpid()}/{threading.get_ident()}", "id": number}
        self.raised: str | None = None

    def __call__(self, frame: FrameType, event: str, argument: Any) -> Call:
        if event == "exception":
            self.raised = show(argument[1])
        elif event == "return":
            operation = dis.opname[frame.f_code.co_code[frame.f_lasti]]
            if operation.startswith("RETURN"):
                report("end", **self.names, result=show(argument))
            elif self.raised and not is_suspension(frame, operation):
                report("end", **self.names, thrown=self.raised)
        return self


def is_suspension(frame: FrameType, operation: str) -> bool:
    return bool(frame.f_code.co_flags & GENERATOR) and operation.startswith(("YIELD", "RESUME"))


class Tracer:
    def __init__(self) -> None:
        self.names = {place["name"] for place in WATCH["places"]}
        self.numbers = itertools.count()
        self.has_too_deep = False

    def function_of(self, code: CodeType) -> int | None:
        for index, place in enumerate(WATCH["places"]):
            if (
                place["name"] == code.co_name
                and place["firstLine"] <= code.co_firstlineno <= place["line"]
                and os.path.realpath(code.co_filename) == os.path.join(WATCH["root"], place["file"])
            ):
                return index
        return None

    def __call__(self, frame: FrameType, event: str, argument: Any) -> Any:
        code = frame.f_code
        if code.co_name not in self.names:
            return None
        if isinstance(frame.f_trace, Call):
            return frame.f_trace
        function = self.function_of(code)
        if function is None:
            return None
        depth, outer = 0, frame.f_back
        while outer:
            depth += isinstance(outer.f_trace, Call)
            outer = outer.f_back
        if depth >= WATCH["depth"]:
            if not self.has_too_deep:
                report("too-deep")
            self.has_too_deep = True
            return None
        number = next(self.numbers)
        if number >= WATCH["hits"]:
            report("too-many")
            self.names = set()
            return None
        count = code.co_argcount + code.co_kwonlyargcount
        count += sum(bool(code.co_flags & flag) for flag in VARIADIC)
        values = frame.f_locals
        names = [name for name in code.co_varnames[:count] if name in values]
        arguments = [{"name": name, "value": show(values[name])} for name in names]
        call = Call(number)
        report("call", **call.names, function=function, depth=depth, arguments=arguments)
        frame.f_trace_lines = False
        return call


def trace() -> None:
    tracer = Tracer()
    report("attached")
    threading.settrace(tracer)
    sys.settrace(tracer)


def wait_for_debugger() -> None:
    # The adapter is a Python process too, and must not wait for a debugger itself.
    del os.environ["AFTERPASS_DEBUG"]
    try:
        import debugpy

        debugpy.configure(subProcess=False)
        port = debugpy.listen(("127.0.0.1", 0))[1]
    except Exception as error:  # noqa: BLE001 - a damaged installation may raise anything.
        is_missing = isinstance(error, ImportError) and error.name == "debugpy"
        cause = "is not installed" if is_missing else f"did not start ({error})"
        remedy = "Run `pip install --upgrade debugpy` where the tests run."
        report("failed", why=f"debugpy {cause} in {sys.executable}. {remedy}")
        os._exit(1)
    os.environ["AFTERPASS_DEBUG"] = FOLDER
    own = tempfile.mkdtemp(prefix="process", dir=FOLDER)
    with open(os.path.join(own, "port"), "w", encoding="ascii") as file:
        file.write(str(port))
    os.mkdir(os.path.join(own, "ready"))
    debugpy.wait_for_client()


def run_hidden_sitecustomize() -> None:
    sys.path[:] = [entry for entry in sys.path if entry != FOLDER]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    finally:
        sys.modules[__name__] = this


run_hidden_sitecustomize()
if os.environ.get("AFTERPASS_DEBUG"):
    if WATCH["kind"] == "trace":
        trace()
    else:
        wait_for_debugger()
