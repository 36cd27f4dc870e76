"""Measures the changed files with coverage.py, in every Python process of a test run.

Python loads this at start-up, so no command has to change. Run as a program, it turns what the
processes saved into Cobertura reports.
"""

from __future__ import annotations

import os
import sys

FOLDER = sys.argv[1] if __name__ == "__main__" else os.environ.get("AFTERPASS_COVERAGE", "")
TESTS = ("_pytest", "unittest")


def lines_of(name: str) -> list[str]:
    try:
        with open(os.path.join(FOLDER, name), encoding="utf-8") as file:
            return list(dict.fromkeys(file.read().splitlines()))
    except FileNotFoundError:
        return []


def note(name: str, line: str) -> None:
    file = os.open(os.path.join(FOLDER, name), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    os.write(file, os.fsencode(line + "\n"))
    os.close(file)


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


def measure() -> None:
    import atexit
    from contextlib import suppress

    from coverage import Coverage

    def note_theirs(theirs: Coverage) -> None:
        with suppress(Exception):
            note("theirs", os.path.abspath(str(theirs.get_option("run:data_file"))))
            note("python", sys.executable)

    # One measurement pauses another. So the project's own keeps its data, and that is read too.
    running = Coverage.current()
    if running is not None:
        return note_theirs(running)

    libraries: list[str] = []
    with suppress(Exception):
        libraries = Coverage(data_file=None).get_option("run:concurrency") or []
    ours = Coverage(
        config_file=False,
        data_file=os.path.join(FOLDER, "data"),
        data_suffix=True,
        branch=True,
        include=lines_of("include"),
        concurrency=[name for name in libraries if name != "multiprocessing"] or None,
    )
    ours.set_option("run:disable_warnings", ["no-data-collected", "trace-changed", "no-sysmon"])
    ours.start()
    start, leave = Coverage.start, os._exit

    def start_theirs(theirs: Coverage) -> None:
        note_theirs(theirs)
        start(theirs)

    def save() -> None:
        with suppress(Exception):
            ours.stop()
        with suppress(Exception):
            ours.save()
            # A launcher such as tox may start the tests without this module.
            if ours.get_data().measured_files() or any(name in sys.modules for name in TESTS):
                note("python", sys.executable)

    def save_and_leave(status: int) -> None:
        save()
        leave(status)

    saved: set[tuple[str, object]] = set()

    def save_what_is_new() -> None:
        with suppress(Exception):
            ran = {(name, it) for name, lines in ours._collector.data.items() for it in lines}
            if ran <= saved:
                return
            saved.update(ran)
        with suppress(Exception):
            ours.save()

    def save_before_each_result() -> None:
        """A pool kills its workers. A handler for that signal could keep a busy one alive."""
        from multiprocessing.queues import SimpleQueue

        put = SimpleQueue.put

        def save_and_put(queue: SimpleQueue[object], obj: object) -> None:
            save_what_is_new()
            put(queue, obj)

        SimpleQueue.put = save_and_put  # type: ignore[assignment]

    def after_fork() -> None:
        if "multiprocessing" in sys.modules:
            save_before_each_result()

    if "--multiprocessing-fork" in sys.argv:
        save_before_each_result()
    os.register_at_fork(after_in_child=after_fork)
    Coverage.start = start_theirs
    # A forked child ends this way, without the exit handlers.
    os._exit = save_and_leave  # type: ignore[assignment]
    atexit.register(save)


def in_copy(measured: str, changed: list[str]) -> str:
    """An installed file stands for the changed one that it was copied from."""
    import filecmp

    _, installed, inner = measured.rpartition("/site-packages")
    for path in changed if installed and os.path.exists(measured) else []:
        if path.endswith(inner) and filecmp.cmp(path, measured, shallow=False):
            return path
    return measured


def report() -> None:
    from glob import escape, glob

    from coverage import Coverage, CoverageData

    changed, theirs = lines_of("changed"), lines_of("theirs")
    names = {os.path.basename(path) for path in changed}
    began = os.path.getmtime(os.path.join(FOLDER, "changed"))
    starts = [os.path.join(FOLDER, "data."), *theirs]
    saved = {path for start in starts for path in glob(escape(start) + "*")}
    # coverage.py cannot mix data that has branches with data that has none.
    merged = {arcs: CoverageData(os.path.join(FOLDER, f"merged-{arcs}")) for arcs in (True, False)}
    for path in saved:
        with open(path, "rb") as file:
            if os.path.getmtime(path) < began or file.read(6) != b"SQLite":
                continue
        data = CoverageData(path)
        data.read()
        for name in data.measured_files():
            if os.path.basename(name) not in names:
                continue
            place = in_copy(os.path.realpath(name), changed)
            if data.has_arcs():
                merged[True].add_arcs({place: dict.fromkeys(data.arcs(name) or [])})
            else:
                merged[False].add_lines({place: dict.fromkeys(data.lines(name) or [])})

    for arcs, data in merged.items():
        files = [name for name in data.measured_files() if os.path.exists(name)]
        if not files:
            continue
        # The project's settings say which lines are excluded, but not which files.
        reporter = Coverage(data_file=data.data_filename())
        for option in ("run:source", "run:omit", "run:include", "report:omit", "report:include"):
            reporter.set_option(option, [])
        reporter.set_option("paths", {})
        reporter.set_option("run:relative_files", False)
        reporter.set_option("report:contexts", None)
        reporter.load()
        reporter.xml_report(files, outfile=os.path.join(FOLDER, f"{arcs}.xml"), ignore_errors=True)


if __name__ == "__main__":
    report()
else:
    run_hidden_sitecustomize()
    try:
        if FOLDER:
            measure()
    except ImportError:
        note("missing", sys.executable)
    except Exception as error:  # noqa: BLE001 - The tests must run, measured or not.
        note("error", repr(error))
