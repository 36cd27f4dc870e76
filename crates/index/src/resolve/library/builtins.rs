//! Names that need no declaration, and members that types have without declaring them.

use afterpass_syntax::{DeclarationKind as Kind, Family, Names};

use super::super::meaning::{Query, Want, is_kotlin};
use super::super::{Symbol, Type};
use super::simple_name;

const PYTHON: Names = Names(
    "__* *Error *Warning *Exception *ExceptionGroup *Exit *Interrupt Stop*  Ellipsis NotImplemented _ abs aiter all \
     anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile complex \
     copyright credits delattr dict dir divmod enumerate eval exec exit filter float format \
     frozenset getattr globals hasattr hash help hex id input int isinstance issubclass iter len \
     license list locals map max memoryview min next object oct open ord pow print property quit \
     range repr reveal_type reversed round set setattr slice sorted staticmethod str sum super \
     tuple type vars zip unicode basestring long xrange raw_input",
);
const GO: Names = Names(
    "any append bool byte cap clear close comparable complex complex64 complex128 copy delete \
     error float32 float64 imag int int8 int16 int32 int64 len make max min new panic print \
     println real recover rune string uint uint8 uint16 uint32 uint64 uintptr _",
);
const RUST: Names = Names(
    "AsMut AsRef AsyncFn AsyncFnMut AsyncFnOnce Box Clone Copy Default DoubleEndedIterator Drop Eq Err \
     ExactSizeIterator Extend Fn FnMut FnOnce From FromIterator Future Into IntoFuture IntoIterator \
     Iterator None Ok Option Ord PartialEq PartialOrd Result Send Sized Some String Sync ToOwned \
     ToString TryFrom TryInto Unpin Vec align_of align_of_val bool char drop f32 f64 i8 i16 i32 i64 \
     i128 isize size_of size_of_val str u8 u16 u32 u64 u128 usize _",
);
const JAVASCRIPT: Names = Names(
    "*Error *Array Array* Awaited BigInt Blob Boolean Buffer Date Exclude Extract File FormData \
     Function Headers Infinity Intl Iterable* Iterator JSON Map Math NaN NonNullable Number Object \
     Omit Parameters Partial Pick Promise PromiseLike Proxy Readable* Readonly* Record Reflect \
     RegExp Request* Required Response* ReturnType Set String Symbol Text* URL* WeakMap WeakSet \
     Abort* AsyncIter* AsyncGenerator Generator HTML* arguments console crypto document exports fetch \
     globalThis module navigator process window",
);
const JAVA: Names = Names(
    "Appendable AutoCloseable Boolean Byte CharSequence Character Class ClassLoader ClassValue Cloneable \
     Comparable Deprecated Double Enum Float FunctionalInterface InheritableThreadLocal Integer Iterable Long Math \
     Module ModuleLayer Number Object Override Package Process ProcessBuilder ProcessHandle Readable Record Runnable Runtime \
     RuntimePermission SafeVarargs ScopedValue SecurityManager Short StackTraceElement StackWalker StrictMath String StringBuffer \
     StringBuilder SuppressWarnings System Thread ThreadDeath ThreadGroup ThreadLocal Throwable Void",
);

pub fn is_builtin(query: &Query<'_>) -> bool {
    let name = query.name;
    match query.family() {
        Family::Python => {
            PYTHON.has(name)
                && (!name.ends_with("Error") && !name.ends_with("Exception")
                    || is_python_error(name))
        }
        Family::Go => GO.has(name),
        Family::Rust => RUST.has(name),
        Family::JavaScript => JAVASCRIPT.has(name),
        // Kotlin imports thousands of names by default; its types are too many to rule out.
        Family::Jvm if query.is_kotlin() => {
            name.starts_with(char::is_uppercase) && is_kotlin_type(name)
                || super::is_kotlin_function(name)
        }
        Family::Jvm => {
            query.want != Want::Callee && (JAVA.has(name) || Names("*Exception *Error").has(name))
        }
    }
}

fn is_python_error(name: &str) -> bool {
    let stem = name.trim_end_matches("Error").trim_end_matches("Exception");
    stem.is_empty()
        || Names(
            "Arithmetic Assertion Attribute Base BlockingIO BrokenPipe Buffer ChildProcess Connection* EOF \
             Environment FileExists FileNotFound FloatingPoint IO Import Indentation Index Interrupted \
             IsADirectory Key Lookup Memory ModuleNotFound Name NotADirectory NotImplemented OS Overflow \
             Permission ProcessLookup PythonFinalization Recursion Reference Runtime Syntax System Tab Timeout Type \
             UnboundLocal Unicode* Value Windows ZeroDivision",
        )
        .has(stem)
}

fn is_kotlin_type(name: &str) -> bool {
    JAVA.has(name)
        || Names(
            "*Exception *Error *Array *Range *Iterator *Progression *List *Map *Set *Collection *Iterable Any Annotation* \
             ArrayDeque Char Charsets Comparator Deprecat* DslMarker Experimental* Function* Int Js* Wasm* ObjC* CName Jvm* KotlinVersion \
             Lazy* Match* Metadata MustBeDocumented Nothing OptIn Pair PublishedApi RandomAccess Regex* Repeatable \
             ReplaceWith RequiresOptIn Result Retention Sequence* SinceKotlin Strictfp Suppress Synchronized Target \
             Throws Transient Triple Typography UByte UInt ULong UShort Unit UnsafeVariance Volatile",
        )
        .has(name)
}

/// Library supertypes that give a type nothing that could be mistaken for its own members.
pub fn adds_no_members(supertype: &str) -> bool {
    Names(
        "object Object Any Generic Protocol ABC Serializable Cloneable Clone Copy Debug Display \
         Default PartialEq Eq PartialOrd Ord Hash Send Sync Sized Drop From TryFrom FromStr AsRef",
    )
    .has(simple_name(supertype))
}

pub fn every_type_has(of: &Symbol, query: &Query<'_>) -> bool {
    let names = match query.family() {
        Family::Python => Names("__* mro register"),
        Family::Go => Names(""),
        Family::JavaScript => Names(
            "constructor prototype name length toString toLocaleString valueOf hasOwnProperty isPrototypeOf call apply bind",
        ),
        Family::Rust if query.want == Want::Value && !query.is_static => Names(""),
        Family::Rust => Names(
            "clone clone_from to_owned to_string into try_into from try_from default eq ne cmp partial_cmp lt le \
             gt ge min max clamp hash fmt borrow borrow_mut as_ref as_mut type_id serialize deserialize from_str",
        ),
        Family::Jvm if query.is_kotlin() => Names(
            "toString hashCode equals copy component* let also apply run runCatching takeIf takeUnless to \
             javaClass serializer invoke isInitialized",
        ),
        Family::Jvm => Names(
            "toString hashCode equals getClass notify notifyAll wait clone finalize annotationType copy component*",
        ),
    };
    let of_enums = Names("name ordinal values valueOf entries compareTo getDeclaringClass");
    names.has(query.name)
        || of.kind() == Kind::Enum && query.family() == Family::Jvm && of_enums.has(query.name)
}

/// Whether a tool, or the type's own code, may give it members that no declaration shows.
pub fn gains_members(of: &Symbol, query: &Query<'_>) -> bool {
    let (document, declaration) = (&of.document, of.declaration());
    let mut annotations = declaration.annotations.iter().map(|it| document.slice(it.span));
    let mentions = |words: &str| {
        words.split(' ').any(|it| document.defines(it) || !document.uses_of(it).is_empty())
    };
    match of.family() {
        Family::Python => {
            of.kind() == Kind::Interface
                || mentions("__getattr__ __getattribute__ __dict__ __slots__ setattr")
        }
        Family::JavaScript => {
            !document.language.is_some_and(|it| it.is_typed())
                && mentions("prototype assign defineProperty Proxy")
                || query.is_static && of.kind() == Kind::Enum
        }
        Family::Jvm if is_kotlin(document) => {
            !query.is_kotlin() && (query.name.contains('$') || mentions("JvmName"))
        }
        Family::Jvm => document.facts.imports.iter().any(|it| it.module.starts_with("lombok")),
        Family::Rust => annotations.any(|it| {
            crate::words(it).any(|word| {
                word.starts_with(char::is_uppercase)
                    && !adds_no_members(word)
                    && !word.ends_with("erialize")
            }) || it.contains("::")
        }),
        Family::Go => false,
    }
}

/// Whether a value of that library type may really be of one of the project's.
pub fn hides_members(name: &str, arguments: &[Type], query: &Query<'_>) -> bool {
    let is_vague = Names("Any object Object any Mock MagicMock AsyncMock SimpleNamespace Proxy")
        .has(simple_name(name));
    match query.family() {
        Family::Python => is_vague || name.starts_with("typing") && !super::is_container(name),
        Family::JavaScript | Family::Rust => {
            is_vague || !arguments.is_empty() && !super::is_container(name)
        }
        Family::Jvm => {
            is_vague && query.is_kotlin() && !Names("toString hashCode equals").has(query.name)
        }
        Family::Go => false,
    }
}

/// Library functions that hand their named arguments on to something else.
pub fn forwards_names(function: &str) -> bool {
    Names("partial partialmethod replace evolve dict submit to_thread assert_* *_task")
        .has(simple_name(function))
}

pub fn is_standard_go(path: &str) -> bool {
    let roots = Names(
        "archive compress container crypto database debug encoding go hash html image io log math mime net os path regexp runtime sync testing text time unicode",
    );
    path.split('/').next().is_some_and(|root| roots.has(root))
}

pub fn is_standard_rust(name: &str) -> bool {
    Names("std.* core.* alloc.*").has(name)
}

/// The top-level modules of Python's own library that a project is most likely to name a file after.
pub const PYTHON_MODULES: Names = Names(
    "abc argparse array ast asyncio base64 calendar cmd code collections configparser contextlib copy csv \
     dataclasses datetime decimal email enum functools hashlib html http importlib inspect io itertools json \
     locale logging math numbers operator os pathlib pickle platform queue random re secrets select signal \
     socket sqlite3 ssl statistics string struct subprocess sys tempfile threading time token traceback \
     types typing unittest urllib uuid warnings xml",
);
