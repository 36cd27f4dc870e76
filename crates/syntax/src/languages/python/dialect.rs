use crate::{Dialect, Names, Naming};

pub static DIALECT: Dialect = Dialect {
    line_comment: "#",
    snippet_frames: &[("", ""), ("", "    pass\n")],
    indentation_matters: true,
    naming: NAMING,
    test_files: Names("test_* *_test.py tests.py conftest.py"),
    entry_files: Names(
        "__init__.py __main__.py conftest.py setup.py conf.py noxfile.py fabfile.py manage.py \
         wsgi.py asgi.py urls.py apps.py *settings.py *.conf.py compat.py _compat.py *.pyi",
    ),
    prints: Names("print pprint pprint.pprint pprint.pp sys.stdout.write sys.stderr.write"),
    debug_prints: Names("ic icecream.ic"),
    debuggers: Names("breakpoint *db.set_trace set_trace debugpy.breakpoint IPython.embed"),
    pure_calls: Names("len repr str type id vars dir isinstance *.keys *.values *.items *.format"),
    reads_locals: Names("locals vars eval exec *.query *.eval"),
    broad_errors: Names("Exception BaseException"),
    probe_errors: Names(
        "ImportError *NotFound* KeyError IndexError LookupError AttributeError StopIteration \
         StopAsyncIteration FileExistsError ProcessLookupError *DoesNotExist CancelledError \
         KeyboardInterrupt GeneratorExit SystemExit EOFError BrokenPipeError BlockingIOError \
         Empty Full QueueEmpty QueueFull NameError NotImplementedError NoSuch* TimeoutError \
         TimeoutExpired *Disconnect* ConnectionClosed*",
    ),
    probe_calls: Names(
        "int float complex Decimal UUID getattr len iter next hash *.index *.remove *.strptime \
         *.fromisoformat *.relative_to *.decode *.encode *.literal_eval ip_address *.ip_address",
    ),
    success_values: Names("True"),
    imports_run_code: true,
    inert_modules: Names(
        "__future__ abc argparse array ast asyncio atexit base64 binascii bisect builtins bz2 \
         calendar codecs collections concurrent configparser contextlib contextvars copy csv \
         ctypes dataclasses datetime decimal difflib dis email enum errno fcntl filecmp fnmatch \
         fractions functools gc getpass gettext glob graphlib gzip hashlib heapq hmac html http \
         importlib inspect io ipaddress itertools json keyword locale logging lzma math mimetypes \
         mmap multiprocessing numbers operator os pathlib pdb pickle pkgutil platform pprint \
         queue random re runpy secrets select selectors shlex shutil signal socket socketserver \
         sqlite3 ssl stat statistics string struct subprocess sys sysconfig tarfile tempfile \
         textwrap threading time timeit tokenize tomllib traceback types typing unicodedata \
         unittest urllib uuid warnings weakref webbrowser xml zipfile zlib zoneinfo \
         typing_extensions pytest ipdb",
    ),
    imports_are_visible: true,
    ..Dialect::PLAIN
};

const NAMING: Naming = Naming {
    keywords: Names(
        "False None True and as assert async await break class continue def del elif else except \
         finally for from global if import in is lambda nonlocal not or pass raise return try \
         while with yield",
    ),
    entry_points: Names(
        "pytest_* pytestmark setUpModule tearDownModule setup_module teardown_module \
         setup_function teardown_function load_tests urlpatterns",
    ),
    implicit_members: Names(
        "setUp tearDown setUpClass tearDownClass asyncSetUp asyncTearDown setup_method \
         teardown_method setup_class teardown_class maxDiff _missing_ _generate_next_value_ \
         _value_ _ignore_",
    ),
    binding_words: Names(
        "fixture command group task shared_task template_filter template_test template_global \
         simple_tag",
    ),
    plain_supertypes: Names(
        "object ABC Generic Protocol *Exception *Error *Warning Enum IntEnum StrEnum Flag IntFlag \
         NamedTuple TestCase IsolatedAsyncioTestCase",
    ),
    reflective_calls: Names(
        "getattr setattr hasattr delattr attrgetter methodcaller patch object import_string",
    ),
    foreign_sources: Names("*.ipynb *.pyx"),
    name_lists: Names("__all__ __slots__ __match_args__"),
    overrides_silently: true,
    has_named_arguments: true,
    ..Naming::PLAIN
};
