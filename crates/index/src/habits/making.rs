//! How a file comes by its collaborators: injected, from a factory, or by making them itself.

use afterpass_syntax::{DefinitionKind, Family, Names, Span};

use super::reading::{Reading, Shape, is_capital};
use super::{Topic, last_word};

pub const INJECTED: &str = "injected";
pub const CONSTRUCTED: &str = "constructed";
pub const ROLES: [&str; 9] =
    ["service", "repository", "repo", "dao", "mapper", "client", "gateway", "store", "controller"];
/// The job of reaching stored data, and its way past the repositories.
pub const STORAGE: &str = "storage";
pub const QUERIES: &str = "its own query";
const CONNECTIONS: Names =
    Names("session db entityManager em jdbcTemplate conn connection cursor pool knex");
const QUERYING: Names =
    Names("query* Query* execute Exec* scalars createQuery createNativeQuery raw");
const INJECTING: Names = Names("Autowired Inject Resource");
const FACTORIES: Names = Names(
    "create* of from* build builder newBuilder newInstance getInstance get_instance instance",
);

/// In lower case.
fn role(name: &str) -> Option<&'static str> {
    let word = last_word(name.strip_suffix("Impl").unwrap_or(name));
    ROLES.into_iter().find(|role| role.eq_ignore_ascii_case(word))
}

pub(super) fn read(reading: &mut Reading, shapes: &[Shape]) {
    shapes
        .iter()
        .for_each(|shape| injected(reading, shape, shape.definition.parent.map(|it| &shapes[it])));
    let own = Vec::from_iter(shapes.iter().filter(|it| it.is_type()).map(|it| squashed(it.name)));
    for at in 0..reading.tokens.len() {
        if !reading.is_name(at) {
            continue;
        }
        let (name, span) = (reading.text(at), reading.tokens[at].span);
        if let Some(role) = Some(name).filter(|it| is_capital(it)).and_then(role)
            && !own.contains(&squashed(name))
        {
            reading.see(Topic::Role, role, "", span);
        }
        if reading.text(at + 1) == "." {
            stored(reading, at);
        }
        if let Some((made, way)) = making(reading, at).filter(|it| !own.contains(&squashed(it.0))) {
            obtained(reading, made, &way, span);
        }
    }
}

fn stored(reading: &mut Reading, at: usize) {
    let name = reading.text(at);
    let way = if CONNECTIONS.has(name) && QUERYING.has(reading.text(at + 2)) {
        QUERIES
    } else if Names("repo repos *_repo *Repo *epository *epositories *Dao").has(name) {
        "a repository"
    } else {
        return;
    };
    reading.see(Topic::Job, STORAGE, way, reading.span(at..at + 3));
}

/// So that `OrderService` and `create_order_service` meet.
pub fn squashed(name: &str) -> String {
    name.strip_suffix("Impl").unwrap_or(name).to_lowercase().replace('_', "")
}

fn obtained(reading: &mut Reading, name: &str, way: &str, span: Span) {
    reading.see(Topic::Making, &squashed(name), way, span);
    if let Some(role) = role(name).filter(|_| matches!(way, INJECTED | CONSTRUCTED)) {
        reading.see(Topic::Making, &format!("*{role}"), way, span);
    }
}

/// The type that is made there, and how.
fn making<'a>(reading: &Reading<'a>, at: usize) -> Option<(&'a str, String)> {
    let (name, next) = (reading.text(at), reading.text(at + 1));
    if !matches!(next, "(" | "{" | "." | "::" | "<") {
        return None;
    }
    let verbs = ["create", "make", "new", "New", "build"];
    let product = verbs
        .iter()
        .find_map(|verb| name.strip_prefix(verb))
        .filter(|it| it.starts_with(char::is_uppercase) || it.starts_with('_'));
    if product.is_none() && !is_capital(name) {
        return None;
    }
    let qualifiers =
        (0..8).take_while(|step| reading.before(at.wrapping_sub(2 * step)) == ".").count();
    let before = reading.before(at.saturating_sub(2 * qualifiers));
    let is_value = matches!(before, "=" | ":=" | "return" | "(" | "," | "&" | "await");
    if let Some(product) = product.filter(|_| next == "(" && is_value) {
        return Some((product.trim_start_matches('_'), format!("{name}()")));
    }
    let is_constructed = match (reading.family, next) {
        _ if !is_capital(name) => return None,
        (_, "." | "::") if reading.text(at + 3) == "(" && FACTORIES.has(reading.text(at + 2)) => {
            return Some((name, format!("{name}{next}{}()", reading.text(at + 2))));
        }
        (_, ".") if reading.text(at + 2) == "INSTANCE" => {
            return Some((name, format!("{name}.INSTANCE")));
        }
        (Family::Rust, "::") if reading.text(at + 2) == "new" && role(name).is_none() => {
            return Some((name, format!("{name}::new()")));
        }
        (Family::Rust, "::") => reading.text(at + 2) == "new",
        (Family::Go | Family::Rust, "{") => is_value,
        (Family::Python | Family::Jvm, "(") => before == "new" || is_value,
        (Family::JavaScript | Family::Jvm, "(" | "<") => before == "new",
        _ => false,
    };
    is_constructed.then(|| (name, CONSTRUCTED.to_owned()))
}

fn injected(reading: &mut Reading, shape: &Shape, parent: Option<&Shape>) {
    let definition = shape.definition;
    let whole = reading.document.facts.token_range(definition.span);
    let has = |word: &str| whole.clone().take(12).any(|at| reading.text(at) == word);
    let (tokens, style) = match definition.kind {
        DefinitionKind::Value if shape.annotation_names().any(|it| INJECTING.has(it)) => {
            (whole.clone(), "field")
        }
        DefinitionKind::Value if definition.body.is_none() && has("final") => {
            (whole.clone(), "constructor")
        }
        // Kotlin's primary constructor.
        DefinitionKind::Type if reading.family == Family::Jvm => {
            let open = shape
                .signature
                .clone()
                .take_while(|&at| reading.text(at) != ":")
                .find(|&at| reading.text(at) == "(");
            (open.map_or(0..0, |open| open..reading.closed(open)), "constructor")
        }
        _ if !definition.is_callable() => return,
        _ if matches!(shape.name, "__init__" | "constructor" | "new")
            || parent.is_some_and(|it| it.name == shape.name)
            || reading.family == Family::Go && shape.name.starts_with("New")
            || shape.signature.clone().any(|at| reading.text(at) == "Depends") =>
        {
            (shape.signature.start..reading.closed(shape.signature.start), "constructor")
        }
        _ => return,
    };
    let mut is_first = reading.family == Family::Jvm;
    for at in tokens {
        let name = reading.text(at);
        let is_typed = reading.family != Family::Python || reading.text(at + 1) == ":";
        let is_collaborator =
            reading.is_name(at) && role(name).is_some() && (is_capital(name) || !is_typed);
        if is_collaborator && reading.text(at + 1) != "(" {
            obtained(reading, name, INJECTED, reading.tokens[at].span);
            if std::mem::take(&mut is_first) {
                reading.see(Topic::Injection, "", style, definition.name);
            }
        }
    }
}
