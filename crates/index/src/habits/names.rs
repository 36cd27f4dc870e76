//! How functions and types are named, and which functions convert between types.

use afterpass_syntax::{DefinitionKind, Family, Names, Visibility};

use super::Topic;
use super::reading::{Reading, Shape, is_capital};

/// The group of methods that only tell a value, and the way of those that do not say `get`.
pub const ACCESSOR: &str = "accessor";
pub const UNPREFIXED: &str = "no get";
/// Last words that mean the same, of which a project uses one.
const SYNONYMS: [(&str, Names); 6] = [
    ("~options", Names("Options Opts Config Configuration Settings")),
    ("~storage", Names("Repository Repo Dao DAO")),
    ("~errors", Names("Error Exception")),
    ("~utilities", Names("Util Utils Helper Helpers")),
    ("~services", Names("Service Manager")),
    ("~transfer", Names("Dto DTO")),
];
const CONVERTING: Names = Names("to from map convert into");
/// They stand around a type without making it another.
const WRAPPERS: Names =
    Names("Optional Option Result Promise Nullable NonNull NotNull Readonly Self");
const GENERAL: Names = Names(
    "String Object Any Long Integer Int Double Float Boolean Map List Set Array Vec Dict Record Iterable \
     Collection Sequence Class Type Date Path* Value Error *Exception Byte* Big* Stream Iterator",
);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Snake,
    Kebab,
    Camel,
    Pascal,
}

impl Case {
    pub const ALL: [Self; 4] = [Self::Snake, Self::Kebab, Self::Camel, Self::Pascal];

    /// `None` for a name of one word, or in capitals.
    pub fn of(name: &str) -> Option<Self> {
        let name = name.trim_matches(['_', '-', '#', '$']);
        let has_hump = name
            .as_bytes()
            .windows(2)
            .any(|it| it[0].is_ascii_lowercase() && it[1].is_ascii_uppercase());
        let is_joined =
            |sign| name.split(sign).skip(1).any(|it| it.starts_with(char::is_alphabetic));
        match () {
            () if !name.contains(char::is_lowercase) || name.contains(['`', ' ', '"', '\'']) => {
                None
            }
            () if is_joined('-') => Some(Self::Kebab),
            () if is_joined('_') => Some(Self::Snake),
            () if has_hump && name.starts_with(char::is_uppercase) => Some(Self::Pascal),
            () => has_hump.then_some(Self::Camel),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Snake => "snake_case",
            Self::Kebab => "kebab-case",
            Self::Camel => "camelCase",
            Self::Pascal => "PascalCase",
        }
    }
}

/// `Service` of `OrderService`, and `service` of `order_service` or `order.service`.
pub fn last_word(name: &str) -> &str {
    let name = name.trim_end_matches('_');
    let word = name.rsplit(['_', '-', '.']).next().unwrap_or(name);
    let humps = word
        .as_bytes()
        .windows(2)
        .rposition(|it| it[0].is_ascii_uppercase() && it[1].is_ascii_lowercase());
    &word[humps.unwrap_or(0)..]
}

/// `get` of `getName`, and `test` of `test_total`.
pub fn first_word(name: &str) -> &str {
    let word = name.trim_start_matches('_').split('_').next().unwrap_or(name);
    let hump = word
        .as_bytes()
        .windows(2)
        .position(|it| !it[0].is_ascii_uppercase() && it[1].is_ascii_uppercase());
    &word[..hump.map_or(word.len(), |at| at + 1)]
}

fn is_converting(name: &str) -> bool {
    let is_inside = |word: &str| {
        name.match_indices(word)
            .any(|(at, _)| name[at + word.len()..].starts_with(char::is_uppercase))
    };
    CONVERTING.has(&first_word(name).to_lowercase())
        || name.contains("_to_")
        || name.contains("_from_")
        || is_inside("To")
        || is_inside("From")
}

pub(super) fn read(reading: &mut Reading, shapes: &[Shape]) {
    // In Python, any function may be called `test_…`.
    let asserts = || {
        ["assert", "pytest", "unittest"]
            .iter()
            .any(|it| reading.document.text.as_str().contains(it))
    };
    if let Some(test) = shapes
        .iter()
        .find(|it| it.definition.is_test)
        .filter(|_| reading.family != Family::Python || asserts())
    {
        reading.see(Topic::Tests, "", "", test.definition.name);
    }
    for shape in shapes {
        let (definition, name) = (shape.definition, shape.name);
        let parent = definition.parent.map(|it| &shapes[it]);
        if shape.is_type() {
            let case = Case::of(name).map(|it| {
                if it == Case::Camel && reading.family == Family::Go { Case::Pascal } else { it }
            });
            case.into_iter()
                .for_each(|it| reading.see(Topic::Case, "type", it.name(), definition.name));
            let kin = shape.supertypes.iter().map(|it| format!(":{it}"));
            let kin = kin.chain(shape.annotation_names().map(|it| format!("@{it}")));
            let has_kin = parent.is_none() && reading.family != Family::Rust;
            for group in kin.filter(|it| has_kin || it.starts_with(':')) {
                reading.see(Topic::Suffix, &group, last_word(name), definition.name);
                if has_kin {
                    reading.see(Topic::Prefix, &group, first_word(name), definition.name);
                }
            }
            let word = last_word(name);
            if let Some((group, _)) = SYNONYMS.iter().find(|it| word != name && it.1.has(word)) {
                reading.see(Topic::Suffix, group, word, definition.name);
            }
            let keyword = reading.before(shape.signature.start.wrapping_sub(1));
            if has_kin
                && matches!(keyword, "class" | "interface")
                && !matches!(last_word(name), "Error" | "Exception")
            {
                reading.see(Topic::Suffix, "type", last_word(name), definition.name);
            }
        } else if definition.is_callable() && parent.is_none_or(|it| it.name != name) {
            // Go exports by a capital, and elsewhere one marks a component or a factory.
            let case = Case::of(name).filter(|it| {
                *it != Case::Pascal || matches!(reading.family, Family::Go | Family::Python)
            });
            let case = case.map(|it| {
                if it == Case::Pascal && reading.family == Family::Go { Case::Camel } else { it }
            });
            // Elsewhere, an underscore parts a test's subject from its case.
            let case = case.filter(|_| {
                !definition.is_test || matches!(reading.family, Family::Python | Family::Rust)
            });
            // A foreign function has the name that its library gave it.
            let head = reading.document.slice(definition.span.to(definition.name));
            let case = case.filter(|_| {
                !["external ", "native ", "extern "].iter().any(|it| head.contains(it))
            });
            let group = if definition.is_test { "test" } else { "function" };
            case.into_iter()
                .for_each(|it| reading.see(Topic::Case, group, it.name(), definition.name));
            let is_named = !name.starts_with(['"', '\'', '`', '_'])
                && (definition.is_test || definition.visibility != Visibility::File);
            if is_named
                && (definition.is_test && matches!(reading.family, Family::Jvm | Family::Rust)
                    || parent.is_none() && !definition.is_test)
            {
                reading.see(Topic::Prefix, group, first_word(name), definition.name);
            }
            accessor(reading, shape);
            receiver(reading, shape);
            conversion(reading, shape, parent);
        }
    }
}

/// A method without parameters whose body only reads fields.
fn accessor(reading: &mut Reading, shape: &Shape) {
    let (definition, open) = (shape.definition, shape.signature.start);
    let Some(body) = definition.body.map(|it| reading.document.facts.token_range(it)) else {
        return;
    };
    let mut parameters = open + 1..reading.closed(open) - 1;
    let is_reading = body.len() <= 12
        && body.clone().any(|at| reading.is_name(at))
        && body.clone().all(|at| !matches!(reading.text(at), "(" | "=" | "!" | "==" | "+=" | "-="))
        && parameters.all(|at| matches!(reading.text(at), "&" | "self"));
    let word = first_word(shape.name).to_lowercase();
    if is_reading
        && definition.kind == DefinitionKind::Method
        && definition.visibility == Visibility::Public
        && !definition.used_implicitly
        && !matches!(&*word, "is" | "has" | "can" | "to" | "as" | "into" | "size" | "length")
        && !shape.name.eq_ignore_ascii_case("get")
    {
        let way = if word == "get" { "get" } else { UNPREFIXED };
        reading.see(Topic::Prefix, ACCESSOR, way, definition.name);
    }
}

/// What a Go method calls its receiver.
fn receiver(reading: &mut Reading, shape: &Shape) {
    let at = reading.document.facts.token_range(shape.definition.span).start + 2;
    let owner = at + 1 + usize::from(reading.text(at + 1) == "*");
    if reading.family == Family::Go
        && reading.before(at) == "("
        && reading.is_name(owner)
        && reading.text(at) != "_"
    {
        reading.see(
            Topic::Receiver,
            reading.text(owner),
            reading.text(at),
            reading.tokens[at].span,
        );
    }
}

/// It takes one type, or is a method of it, and returns another.
fn conversion(reading: &mut Reading, shape: &Shape, parent: Option<&Shape>) {
    let is_in_mapper =
        parent.is_some_and(|it| matches!(last_word(it.name), "Mapper" | "Converter" | "Assembler"));
    let Some(open) = shape.signature.clone().find(|&at| reading.text(at) == "(") else { return };
    if shape.definition.body.is_none() || !is_in_mapper && !is_converting(shape.name) {
        return;
    }
    let close = reading.closed(open);
    let head = reading.document.facts.token_range(shape.definition.span).start
        ..shape.signature.start.saturating_sub(1);
    let types = |tokens: std::ops::Range<usize>| {
        let is_type = |&at: &usize| {
            reading.is_name(at)
                && is_capital(reading.text(at))
                && reading.before(at) != "@"
                && reading.text(at + 1) != "."
        };
        Vec::from_iter(
            tokens
                .filter(is_type)
                .map(|at| reading.text(at))
                .filter(|it| !WRAPPERS.has(it) && *it != "None"),
        )
    };
    let is_plural = shape.signature.clone().chain(head.clone()).any(|at| {
        matches!(reading.text(at), "list" | "dict")
            || reading.text(at) == "[" && reading.text(at + 1) == "]"
    });
    let (mut from, mut to) = (types(open..close), types(close..shape.signature.end));
    let is_java = reading.document.language.is_some_and(|it| it.name == "Java");
    // Before the name stands Java's result, or Go's and Kotlin's receiver.
    let receiver = head
        .clone()
        .rev()
        .take(1)
        .filter(|_| reading.before(head.end) == ".")
        .map(|at| reading.before(at));
    match reading.family {
        _ if is_java => to = types(head),
        Family::Go => from.extend(types(head)),
        _ => from.extend(receiver),
    }
    let owner = parent.map(|it| match it.definition.kind {
        DefinitionKind::Module => {
            it.signature.clone().next_back().map_or("", |at| reading.text(at))
        }
        _ => it.name,
    });
    if from.is_empty() && close - open <= 4 && Names("to* To* into* as*").has(shape.name) {
        from.extend(owner);
    } else if to.is_empty() && shape.name.starts_with("from") {
        to.extend(owner);
    }
    if let ([from], [to]) = (&from[..], &to[..])
        && from != to
        && !(is_plural || GENERAL.has(from) || GENERAL.has(to))
    {
        reading.see(
            Topic::Conversion,
            &format!("{from} to {to}"),
            shape.name,
            shape.definition.name,
        );
    }
}
