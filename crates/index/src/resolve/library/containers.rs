//! Library types that hold or wrap values, and how to get those out again.

use afterpass_syntax::{Family, LiteralKind, Modifiers, Names};

use super::super::meaning::{family_of, is_kotlin};
use super::super::types::union;
use super::super::{FunctionType, Symbol, Type};
use super::simple_name;
use crate::Document;

const SEQUENCES: Names = Names(
    "slice chan Vec VecDeque *Set *List *Array *Deque *Queue *Collection *Iterable *Iterator Iter IntoIter \
     *Sequence Stream Stack Vector *Generator list set frozenset deque Enumeration",
);
const MAPS: Names = Names("*Map map dict Dict defaultdict OrderedDict *Mapping Record Hashtable");
const WRAPPERS: Names = Names(
    "Option Result Optional Promise PromiseLike *ContextManager Awaitable *Iterator *Generator",
);
/// Their members, in Rust, are those of what they hold.
const POINTERS: Names = Names("Box Arc Rc Cow Pin Ref RefMut *Guard ManuallyDrop");

pub fn is_container(name: &str) -> bool {
    let name = simple_name(name);
    SEQUENCES.has(name)
        || MAPS.has(name)
        || WRAPPERS.has(name)
        || Names("Mutex RwLock RefCell Cell Range").has(name)
}

pub fn is_wrapper(name: &str) -> bool {
    WRAPPERS.has(simple_name(name))
}

fn external(name: &str, arguments: Vec<Type>) -> Type {
    Type::External(name.to_owned(), arguments)
}

/// The type that a library's name stands for, with these arguments.
pub fn named(name: String, mut arguments: Vec<Type>, family: Family) -> Type {
    let is_transparent = match family {
        Family::Python => {
            Names("Optional ClassVar Final Annotated Type type Required NotRequired Mapped")
        }
        Family::JavaScript => {
            Names("Partial Readonly Required NonNullable Pick Omit PropsWithChildren")
        }
        Family::Rust => POINTERS,
        Family::Go | Family::Jvm => Names(""),
    };
    match (family, simple_name(&name)) {
        (_, simple) if is_transparent.has(simple) => {
            arguments.into_iter().next().unwrap_or_default()
        }
        (Family::Python, "Union") => union(arguments, false),
        (Family::Python, "tuple" | "Tuple") if !arguments.is_empty() => Type::Tuple(arguments),
        (Family::Python, "Callable") => {
            let result = arguments.pop().unwrap_or_default();
            Type::Function(Box::new(FunctionType { result, ..FunctionType::default() }))
        }
        (Family::Jvm, "Pair" | "Triple") if !name.contains('.') => Type::Tuple(arguments),
        _ => Type::External(name, arguments),
    }
}

pub fn literal(kind: LiteralKind, document: &Document) -> Type {
    let [java, kotlin] = match kind {
        LiteralKind::Null => return Type::Unknown,
        LiteralKind::Text => ["String", "String"],
        LiteralKind::Character => ["char", "Char"],
        LiteralKind::Integer => ["int", "Int"],
        LiteralKind::Long => ["long", "Long"],
        LiteralKind::Float => ["float", "Float"],
        LiteralKind::Double => ["double", "Double"],
        LiteralKind::Boolean => ["boolean", "Boolean"],
    };
    let name = match (family_of(document), kind) {
        (Family::Python | Family::Rust, LiteralKind::Text) => "str",
        (Family::Go | Family::JavaScript, LiteralKind::Text) => "string",
        (Family::JavaScript, LiteralKind::Double) => "number",
        _ if is_kotlin(document) => kotlin,
        _ => java,
    };
    external(name, Vec::new())
}

/// The type that a parameter for any number of arguments has inside its function.
pub fn gathered(each: Type, parameter: &Symbol) -> Type {
    match parameter.family() {
        _ if parameter.is(Modifiers::KEYWORDS) => external("dict", vec![Type::Unknown, each]),
        Family::JavaScript => each,
        _ if !parameter.is(Modifiers::VARIADIC) => each,
        Family::Go => external("slice", vec![each]),
        _ => external("Array", vec![each]),
    }
}

fn contents(whole: &Type) -> (&str, Type, Type) {
    match whole {
        Type::External(name, arguments) => {
            let argument = |at: usize| arguments.get(at).cloned().unwrap_or_default();
            (simple_name(name), argument(0), argument(1))
        }
        _ => ("", Type::Unknown, Type::Unknown),
    }
}

/// What a loop gets.
pub fn element(whole: &Type, family: Family) -> Type {
    match (contents(whole), family) {
        (("chan", first, _), _) => Type::Tuple(vec![first]),
        (("slice", first, _), Family::Go) => Type::Tuple(vec![external("int", Vec::new()), first]),
        ((name, key, _), Family::Python) if MAPS.has(name) => key,
        ((name, key, value), _) if MAPS.has(name) => Type::Tuple(vec![key, value]),
        ((name, first, _), _) if SEQUENCES.has(name) || name == "Option" => first,
        _ => Type::Unknown,
    }
}

pub fn indexed(whole: &Type) -> Type {
    match contents(whole) {
        (name, _, value) if MAPS.has(name) => value,
        (name, first, _) if SEQUENCES.has(name) => first,
        _ => Type::Unknown,
    }
}

/// A member that is read, not called.
pub fn property(member: &str, receiver: &Type) -> Type {
    match simple_name(member) {
        "values" | "keys" => result(member, receiver, Family::Jvm),
        "size" | "length"
            if is_container(contents(receiver).0) || contents(receiver).0 == "String" =>
        {
            external("int", Vec::new())
        }
        _ => Type::Unknown,
    }
}

/// What a library's method gives.
pub fn result(method: &str, receiver: &Type, family: Family) -> Type {
    const SAME: Names = Names(
        "clone to_owned to_vec as_ref as_mut as_deref as_deref_mut apply also takeIf takeUnless copy",
    );
    const SAME_CONTENTS: Names = Names(
        "iter iter_mut into_iter drain stream iterator filter filterNot sorted* reversed rev skip take slice concat \
         toList toMutableList toSet asSequence subList cloned copied peekable chain as_slice distinct sort",
    );
    const SAME_WRAPPER: Names = Names(
        "map_err ok ok_or ok_or_else context with_context or or_else take cloned copied filter",
    );
    const ONE: Names = Names(
        "get get_mut getOrDefault getValue first* last* single* next peek* poll* pop* remove* find* shift at setdefault computeIfAbsent getOrPut",
    );
    /// They are named like those, and give something else.
    const NO_ELEMENT: Names = Names("*Index* *_map *_key_value *_entry *Entry *stKey *NotNullOf*");
    const INSIDE: Names =
        Names("unwrap* expect get orElse* getOrThrow getOrNull borrow borrow_mut");
    let (method, (name, first, second)) = (simple_name(method), contents(receiver));
    let is_rust = family == Family::Rust;
    let one = |value| if is_rust { external("Option", vec![value]) } else { value };
    match method {
        _ if SAME.has(method) => receiver.clone(),
        _ if NO_ELEMENT.has(method) => Type::Unknown,
        "findFirst" | "findAny" if SEQUENCES.has(name) => external("Optional", vec![first]),
        "toString" | "to_string" => external("String", Vec::new()),
        "getClass" => external("Class", Vec::new()),
        "toLong" | "toInt" | "toByte" | "toDouble" | "toShort" | "toChar" | "toByteArray" => {
            external(&method[2..], Vec::new())
        }
        "lock" | "read" | "write" if matches!(name, "Mutex" | "RwLock") => {
            external("Result", vec![first])
        }
        _ if MAPS.has(name) => match method {
            "values" | "values_mut" | "into_values" => external("Iter", vec![second]),
            "keys" | "keySet" => external("Iter", vec![first]),
            "items" | "entries" | "iter" | "iter_mut" => {
                external("Iter", vec![Type::Tuple(vec![first, second])])
            }
            "entrySet" => external("Set", vec![external("Entry", vec![first, second])]),
            _ if ONE.has(method) => one(second),
            _ => Type::Unknown,
        },
        "getKey" if name == "Entry" => first,
        "getValue" if name == "Entry" => second,
        "enumerate" => external("Iter", vec![Type::Tuple(vec![Type::Unknown, first])]),
        _ if SEQUENCES.has(name) && SAME_CONTENTS.has(method) => {
            external(if is_rust { "Iter" } else { name }, vec![first])
        }
        _ if SEQUENCES.has(name) && ONE.has(method) && !(is_rust && method == "remove") => {
            one(first)
        }
        _ if WRAPPERS.has(name) && SAME_WRAPPER.has(method) => receiver.clone(),
        "iter" | "iter_mut" if name == "Option" => external("Iter", vec![first]),
        _ if (WRAPPERS.has(name) || Names("RefCell Supplier ThreadLocal *Reference").has(name))
            && INSIDE.has(method)
            && method != "unwrap_err" =>
        {
            first
        }
        _ => Type::Unknown,
    }
}

/// What a call of a library's function or constructor gives.
pub fn constructed(
    callee: &str,
    explicit: Vec<Type>,
    first: &dyn Fn() -> Type,
    text: &str,
    family: Family,
) -> Type {
    let (owner, name) = callee.rsplit_once('.').unwrap_or(("", callee));
    let is_type = name.starts_with(char::is_uppercase);
    match (family, name) {
        (Family::Rust, "Some") => external("Option", vec![first()]),
        (Family::Rust, "Ok") => external("Result", vec![first()]),
        (Family::Rust, "new" | "clone" | "pin") if POINTERS.has(simple_name(owner)) => first(),
        (Family::Rust, "new" | "with_capacity") if is_container(owner) || owner == "String" => {
            external(owner, Vec::new())
        }
        (Family::Python, "sorted" | "list" | "reversed" | "set" | "tuple") => {
            external("list", vec![element(&first(), family)])
        }
        (Family::Python, "enumerate") => {
            external("list", vec![Type::Tuple(vec![Type::Unknown, element(&first(), family)])])
        }
        (Family::Python, "str" | "dict" | "int" | "bytes") => external(name, Vec::new()),
        (Family::Python, "type") => first(),
        (Family::Jvm, "getClass" | "toString") => result(name, &Type::Unknown, family),
        (Family::Jvm, "requireNonNull" | "checkNotNull" | "requireNotNull") => first(),
        (Family::Jvm, _)
            if !is_type && Names("*istOf *etOf *rrayOf *apOf emptyList asList").has(name) =>
        {
            let contents = if explicit.is_empty() && !name.ends_with("apOf") {
                vec![first()]
            } else {
                explicit
            };
            let kind = ["Map", "Array"]
                .into_iter()
                .find(|kind| name.to_lowercase().contains(&format!("{}of", kind.to_lowercase())));
            external(kind.unwrap_or("List"), contents)
        }
        (Family::JavaScript, "useState") => Type::Tuple(explicit),
        (Family::JavaScript, _) if text.starts_with("new") => {
            named(callee.to_owned(), explicit, family)
        }
        (Family::Python | Family::Jvm, _) if is_type => named(callee.to_owned(), explicit, family),
        _ => Type::Unknown,
    }
}

/// What a library's method expects of the lambda that it is given.
pub fn lambda(method: &str, receiver: &Type, family: Family) -> Option<FunctionType> {
    const PER_ELEMENT: Names = Names(
        "map mapNotNull flatMap filter* find* forEach for_each any* all* none* some every first* last* count sumOf \
         sortedBy sort_by_key groupBy associateBy onEach position retain take_while and_then is_some_and map_or \
         ifPresent removeIf then",
    );
    let (method, (name, first, _)) = (simple_name(method), contents(receiver));
    let taking =
        |parameter| Some(FunctionType { parameters: vec![parameter], ..FunctionType::default() });
    match method {
        "apply" | "run" | "with" if family == Family::Jvm => {
            Some(FunctionType { receiver: Some(receiver.clone()), ..FunctionType::default() })
        }
        "let" | "also" | "use" | "takeIf" | "takeUnless" if family == Family::Jvm => {
            taking(receiver.clone())
        }
        _ if !PER_ELEMENT.has(method) || method.ends_with("Indexed") => None,
        _ if SEQUENCES.has(name) || WRAPPERS.has(name) => taking(first),
        _ => taking(Type::Unknown),
    }
}
