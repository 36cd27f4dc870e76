//! Java's and Kotlin's basic types, and how the two languages name each other's members.

use afterpass_syntax::Names;

use super::super::Type;
use super::super::overloads::Grade;
use super::simple_name;

/// Java's primitive, its box, and Kotlin's name for both. Each number widens to those after it.
const PRIMITIVES: [[&str; 3]; 8] = [
    ["boolean", "Boolean", "Boolean"],
    ["char", "Character", "Char"],
    ["byte", "Byte", "Byte"],
    ["short", "Short", "Short"],
    ["int", "Integer", "Int"],
    ["long", "Long", "Long"],
    ["float", "Float", "Float"],
    ["double", "Double", "Double"],
];

fn rank(name: &str) -> Option<usize> {
    PRIMITIVES.iter().position(|names| names.contains(&name))
}

fn name_of(whole: &Type) -> &str {
    match whole {
        Type::External(name, _) => simple_name(name),
        _ => "",
    }
}

pub fn is_root(name: &str) -> bool {
    matches!(simple_name(name), "Object" | "Any")
}

pub fn is_primitive(whole: &Type) -> bool {
    PRIMITIVES.iter().any(|names| names[0] == name_of(whole))
}

pub fn is_whole_number(whole: &Type) -> bool {
    rank(name_of(whole)).is_some_and(|rank| (2..=5).contains(&rank))
}

fn is_final_name(name: &str) -> bool {
    rank(name).is_some() || Names("String Class StringBuilder *Array").has(name)
}

/// No other type can stand in for it.
pub fn is_final(whole: &Type) -> bool {
    is_final_name(name_of(whole))
}

pub fn is_same_on_the_jvm(one: &str, other: &str) -> bool {
    let (one, other) = (simple_name(one), simple_name(other));
    let is_kotlin_name = |name: &str| matches!(name, "Int" | "Char");
    one.trim_start_matches("Mutable") == other.trim_start_matches("Mutable")
        || is_root(one) && is_root(other)
        || rank(one).is_some()
            && rank(one) == rank(other)
            && (is_kotlin_name(one) || is_kotlin_name(other))
}

/// How well a value of one library type suits another.
pub fn conversion(value: &str, taken: &str, is_kotlin: bool) -> Grade {
    let (value, taken) = (simple_name(value), simple_name(taken));
    let is_unboxed = |name: &str| name.starts_with(char::is_lowercase);
    let above = match value {
        "String" => Names("CharSequence Comparable Serializable"),
        "StringBuilder" => Names("CharSequence Appendable"),
        "Class" => Names("Type AnnotatedElement"),
        "StringReader" | "BufferedReader" | "InputStreamReader" => {
            Names("Reader Readable Closeable")
        }
        "StringWriter" | "BufferedWriter" | "OutputStreamWriter" => {
            Names("Writer Appendable Closeable")
        }
        "ArrayList" | "LinkedList" | "MutableList" | "List" => Names("List Collection Iterable"),
        "HashMap" | "LinkedHashMap" | "TreeMap" | "MutableMap" => Names("Map"),
        "BigDecimal" | "BigInteger" => Names("Number Comparable"),
        _ if value.ends_with("Exception") => Names("Exception Throwable"),
        _ => Names(""),
    };
    match (rank(value), rank(taken)) {
        _ if value == taken => Grade::Exact,
        (Some(from), Some(to)) if from == to && (is_kotlin || is_same_on_the_jvm(value, taken)) => {
            Grade::Exact
        }
        (Some(from), Some(to)) if from == to => Grade::Boxed,
        (Some(from), Some(to))
            if !is_kotlin && is_unboxed(taken) && 0 < from && from < to && (from > 1 || to > 3) =>
        {
            if is_unboxed(value) {
                Grade::Subtype
            } else {
                Grade::Boxed
            }
        }
        (Some(from), None)
            if Names("Comparable Serializable").has(taken) || taken == "Number" && from > 1 =>
        {
            if is_unboxed(value) {
                Grade::Boxed
            } else {
                Grade::Subtype
            }
        }
        _ if above.has(taken) => Grade::Subtype,
        _ if is_root(value) && is_kotlin => Grade::Maybe,
        _ if value.ends_with("Array")
            && taken.ends_with("Array")
            && (value == "Array" || taken == "Array") =>
        {
            Grade::Maybe
        }
        _ if is_root(value) || is_final_name(value) || is_final_name(taken) => Grade::No,
        _ if value == "Type" && taken != "Type" => Grade::No,
        _ => Grade::Maybe,
    }
}

/// The names that Java has for a Kotlin property.
pub fn accessors_of(property: &str) -> Vec<String> {
    let capitalised = |name: &str| -> String {
        name.chars().take(1).flat_map(char::to_uppercase).chain(name.chars().skip(1)).collect()
    };
    match property.strip_prefix("is").filter(|rest| rest.starts_with(char::is_uppercase)) {
        Some(rest) => vec![property.to_owned(), format!("set{rest}")],
        None => {
            vec![format!("get{}", capitalised(property)), format!("set{}", capitalised(property))]
        }
    }
}

/// The names that Kotlin has for a Java accessor.
pub fn properties_of(accessor: &str) -> Vec<String> {
    let rest = |verb| {
        accessor.strip_prefix(verb).filter(|rest: &&str| rest.starts_with(char::is_uppercase))
    };
    match (rest("get").or(rest("set")), rest("is")) {
        (Some(rest), _) => {
            let lowered =
                rest.chars().take(1).flat_map(char::to_lowercase).chain(rest.chars().skip(1));
            vec![lowered.collect(), rest.to_owned(), format!("is{rest}")]
        }
        (_, Some(_)) => vec![accessor.to_owned()],
        _ => Vec::new(),
    }
}

/// Kotlin's functions whose lambda has neither a receiver nor a parameter.
pub fn takes_plain_block(function: &str) -> bool {
    Names("lazy synchronized require check assert* thread measureTime* withLock").has(function)
}

/// What Kotlin imports by default and is called without a receiver, or is often extended again.
pub fn is_kotlin_function(name: &str) -> bool {
    Names(
        "*Of *OfNulls *OfNotNull empty* build* TODO also apply assert charset check checkNotNull enumValue* error generateSequence \
         iterator lazy let print println readLine readln* repeat require requireNotNull run runCatching sequence suspend \
         synchronized takeIf takeUnless to use with compareBy* compareValues* naturalOrder reverseOrder javaClass js \
         and or xor shl shr ushr toString field",
    )
    .has(name)
}
