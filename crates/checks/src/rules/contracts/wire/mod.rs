mod literals;
mod naming;

use std::sync::Arc;

use afterpass_index::{Document, Resolver, Symbol, words};
use afterpass_protocol::{AdditionKind, Category, Severity};
use afterpass_syntax::{DeclarationKind as Kind, Family};

use self::naming::{Field, Serialised, serialised};
use super::place::{at_line, base_had, replaces, where_it_stood};
use super::{addition, is_half_typed, is_shipped, routes};
use crate::context::{Context, FileChange};
use crate::phrases::listed;
use crate::problem::{Problem, code_of};
use crate::rules::{Detector, Outcome, Rule};

pub static RULE: Rule = Rule {
    name: "serialised-name",
    category: Category::ContractChange,
    severity: Severity::High,
    summary: "A field is no longer serialised under the name that it had.",
    explanation: "\
Stored data and other programs know a field only by that name. Reported: a changed tag, alias or \
naming style, a field that is renamed without keeping its name on the wire, and one that is removed.

Read: Go's struct tags, serde, Jackson, Gson, kotlinx.serialization, Moshi, pydantic, marshmallow \
and Django REST framework; also a plain Java, Kotlin or Python class in the signature of a route's \
handler. A type that is only read may drop a field, or keep the old name as an alias.

In Python and JavaScript, a renamed key counts too, in a literal that is sent as JSON or returned \
by a method such as `to_dict` or `toJSON`.",
    detector: Detector::Contract(compare),
};

/// How many files are opened to see whether a route sends a type.
const MOST_USERS: usize = 12;

/// The fields of one type that lost their names, each with what it is now.
struct Loss {
    owner: Symbol,
    fields: Vec<(Symbol, String, Option<Named>)>,
}

/// A field with its name on the wire.
type Named = (Symbol, String);

/// A type with its file and its qualified name.
type Touched<'a> = (&'a FileChange, String, Symbol);

#[derive(Default)]
struct Changes {
    losses: Vec<Loss>,
    added: Vec<Named>,
}

/// Those of the base that this rule reports.
pub fn broken_fields(context: &Context<'_>) -> Vec<Symbol> {
    changes(context).losses.into_iter().flat_map(|it| it.fields).map(|it| it.0).collect()
}

fn compare(context: &Context<'_>) -> Outcome {
    let Changes { losses, added } = changes(context);
    let added = added.into_iter();
    let of_types = losses.iter().map(|loss| problem(context, loss));
    Outcome {
        problems: of_types.chain(context.files.iter().flat_map(literals::renamed_keys)).collect(),
        additions: added
            .map(|(it, name)| addition(AdditionKind::Field, name, &it.document.path, it.line()))
            .collect(),
        not_verified: Vec::new(),
    }
}

/// The types whose lines the change touched, other than inside a method.
fn touched_types(file: &FileChange, in_head: bool) -> Vec<Symbol> {
    let document: &Option<Arc<Document>> = if in_head { &file.head } else { &file.base };
    let Some(document) =
        document.as_ref().filter(|it| is_shipped(&it.path) && !is_half_typed(file))
    else {
        return Vec::new();
    };
    let is_touched = |it: &Symbol| {
        let lines = document.lines_of(it.declaration().span);
        let mut hunks =
            file.hunks_at(in_head, &lines).iter().map(|it| if in_head { &it.new } else { &it.old });
        hunks.any(|hunk| {
            let around = document.span_of_lines(hunk.clone());
            let method = document.facts.enclosing_function(around).and_then(|it| it.body);
            !method
                .is_some_and(|body| body.contains(around) && it.declaration().span.contains(body))
        })
    };
    let types = Symbol::all_in(document).filter(|it| matches!(it.kind(), Kind::Class | Kind::Enum));
    types.filter(|it| !it.name().is_empty() && is_touched(it) && !it.is_test_code()).collect()
}

/// A touched type in both versions, with the change to the file that had it.
fn pairs<'a>(
    context: &'a Context<'_>,
    new: &[Touched<'a>],
) -> Vec<(&'a FileChange, Symbol, Symbol)> {
    let lacks = |document: &Option<Arc<Document>>, name: &str| {
        let mut symbols = document.iter().flat_map(Symbol::all_in);
        !symbols.any(|it| it.kind().is_type() && it.qualified_name() == name)
    };
    let pair = |(file, name, before): Touched<'a>| {
        let in_file = || new.iter().filter(|it| std::ptr::eq(it.0, file));
        let is_moved =
            |it: &&Touched| it.1 == name && lacks(&file.head, &name) && lacks(&it.0.base, &name);
        let is_renamed =
            |it: &&Touched| replaces(file, before.line(), it.2.line()) && lacks(&file.base, &it.1);
        let kept = in_file().find(|it| it.1 == name);
        let after =
            kept.or_else(|| new.iter().find(is_moved)).or_else(|| in_file().find(is_renamed))?;
        (outline(&before) != outline(&after.2)).then(|| (file, before, after.2.clone()))
    };
    touched(context, false).into_iter().filter_map(pair).collect()
}

fn touched<'a>(context: &'a Context<'_>, in_head: bool) -> Vec<Touched<'a>> {
    let in_file = |file| {
        touched_types(file, in_head).into_iter().map(move |it| (file, it.qualified_name(), it))
    };
    context.files.iter().flat_map(in_file).collect()
}

/// The code that can decide a name. In Python, no method does.
fn outline(of: &Symbol) -> String {
    if of.family() != Family::Python {
        return code_of(&of.document, of.declaration().span);
    }
    let members = of.members().filter(|it| !it.kind().is_callable());
    members.map(|it| code_of(&it.document, it.declaration().span)).collect()
}

fn changes(context: &Context<'_>) -> Changes {
    let mut changes = Changes::default();
    if context.change.base.is_empty() {
        return changes;
    }
    let new = touched(context, true);
    let pairs = pairs(context, &new);
    // Only Python's models are known by what they inherit, which takes the base's index.
    let base_index =
        pairs.iter().any(|it| it.1.family() == Family::Python).then(|| context.base_index());
    let head = Resolver::new(&context.index);
    let base = Resolver::new(base_index.flatten().unwrap_or(&context.index));
    let field_names = |it: &Symbol| {
        let fields = it.members().filter(|it| it.kind() == Kind::Field);
        Vec::from_iter(fields.map(|it| it.name().to_owned()))
    };
    for (file, before, after) in &pairs {
        let is_sent = serialised(before, &base, false).is_none()
            && field_names(before) != field_names(after)
            && is_sent_by_a_route(context, after);
        let Some(was) = serialised(before, &base, is_sent) else { continue };
        // A type whose last tag is gone is still serialised, now under its fields' own names.
        let had_tags = was.fields.iter().any(|it| !it.symbol.declaration().annotations.is_empty());
        let Some(is) = serialised(after, &head, is_sent || had_tags) else { continue };
        let included = new.iter().map(|it| it.2.clone());
        let included =
            included.filter(|it| is.includes.iter().any(|name| name.contains(it.name())));
        let inherited = included
            .chain(head.supertypes(after).known)
            .filter_map(|it| serialised(&it, &head, true));
        changes.note(file, after, &was, &is, &Vec::from_iter(inherited.flat_map(|it| it.fields)));
    }
    changes
}

impl Changes {
    fn note(
        &mut self,
        file: &FileChange,
        owner: &Symbol,
        was: &Serialised,
        is: &Serialised,
        inherited: &[Field],
    ) {
        let has = |fields: &[Field], name: &(&'static str, String)| {
            fields.iter().any(|it| it.names.contains(name))
        };
        let is_fresh = |it: &&Field| it.names.iter().any(|name| !has(&was.fields, name));
        let mut fresh: Vec<&Field> = is.fields.iter().filter(is_fresh).collect();
        let (mut renamed, mut removed) = (Vec::new(), Vec::new());
        for old in &was.fields {
            let is_read = |name: &String| {
                !is.is_written && is.fields.iter().any(|it| it.aliases.contains(name))
            };
            let is_lost =
                |it: &&(&'static str, String)| !has(&is.fields, it) && !has(inherited, it);
            let Some((format, name)) = old.names.iter().find(is_lost) else { continue };
            let same_field = fresh.iter().position(|it| it.symbol.name() == old.symbol.name());
            let in_place = || {
                fresh.iter().position(|it| {
                    replaces(file, old.symbol.line(), it.symbol.line())
                        && written_type(&old.symbol) == written_type(&it.symbol)
                        && !was.fields.iter().any(|old| old.symbol.name() == it.symbol.name())
                })
            };
            let new = same_field.or_else(in_place).map(|at| fresh.remove(at)).and_then(|new| {
                Some((new.symbol.clone(), new.names.iter().find(|it| it.0 == *format)?.1.clone()))
            });
            let may_be_included =
                inherited.is_empty() && is.includes.iter().any(|it| !was.includes.contains(it));
            // The fields of a variant go with it.
            let is_inner = name.rsplit_once('.').is_some_and(|(outer, _)| {
                let outer = ("", outer.to_owned());
                was.fields.iter().any(|it| it.names.contains(&outer))
                    && !is.fields.iter().any(|it| it.names.contains(&outer))
            });
            match new {
                _ if is_read(name) || is_inner => {}
                Some(_) => renamed.push((old.symbol.clone(), name.clone(), new)),
                None if may_be_included || !is.is_written && old.symbol.kind() == Kind::Field => {}
                None => removed.push((old.symbol.clone(), name.clone(), None)),
            }
        }
        // Names that change on lines which did not have one cause, such as a naming style.
        let is_edited = |it: &(_, _, Option<Named>)| {
            it.2.as_ref().is_some_and(|(new, _)| {
                file.count_added(new.document.lines_of(new.declaration().span)) > 0
            })
        };
        let (edited, restyled): (Vec<_>, Vec<_>) = renamed.into_iter().partition(is_edited);
        let groups = edited.into_iter().map(|it| vec![it]).chain([restyled, removed]);
        let groups = groups.filter(|fields| !fields.is_empty());
        self.losses.extend(groups.map(|fields| Loss { owner: owner.clone(), fields }));
        let is_new =
            |it: &&Field| !was.fields.iter().any(|old| old.symbol.name() == it.symbol.name());
        let added =
            fresh.into_iter().filter(is_new).filter_map(|it| Some((it, &it.names.first()?.1)));
        self.added.extend(
            added.map(|(it, name)| (it.symbol.clone(), format!("{}.{name}", owner.name()))),
        );
    }
}

fn written_type(field: &Symbol) -> &str {
    field.document.slice(field.declaration().type_span.unwrap_or_default())
}

/// Whether the signature of a route's handler names the type.
fn is_sent_by_a_route(context: &Context<'_>, of: &Symbol) -> bool {
    const MARKS: [&str; 6] =
        ["RestController", "ResponseBody", "Produces", "Controller", "APIRouter", "FastAPI"];
    let is_data = of.family() == Family::Jvm
        || of.family() == Family::Python && !of.declaration().annotations.is_empty();
    if !is_data {
        return false;
    }
    let users = context.index.mentions(of.family(), of.name());
    let users =
        users.into_iter().filter(|(file, _)| MARKS.iter().any(|it| !file.mention(it).is_empty()));
    let documents =
        users.take(MOST_USERS).filter_map(|(file, _)| context.index.document(file.path));
    documents.into_iter().any(|document| {
        let handlers = routes::handlers(&document);
        let mut functions = Symbol::all_in(&document).filter(|it| it.kind() == Kind::Function);
        functions.any(|handler| {
            let is_body = |it: &Symbol| {
                let written = document.slice(it.declaration().span);
                written.contains("Body")
                    || handler.family() == Family::Python && !written.contains("Depends")
            };
            let mut typed = handler.parameters().filter(is_body).chain([handler.clone()]);
            handlers.iter().any(|it| it == handler.name())
                && typed.any(|it| {
                    words(document.slice(it.declaration().type_span.unwrap_or_default()))
                        .any(|it| it == of.name())
                })
        })
    })
}

fn problem(context: &Context<'_>, loss: &Loss) -> Problem {
    let (old, _, new) = &loss.fields[0];
    let quoted = |name: &String| format!("\"{name}\"");
    let before = listed(&Vec::from_iter(loss.fields.iter().map(|it| quoted(&it.1))));
    let after = Vec::from_iter(loss.fields.iter().filter_map(|it| Some(quoted(&it.2.as_ref()?.1))));
    let owner = loss.owner.name();
    let (place, claim) = match new {
        Some((new, _)) => {
            let file = context.changed(&new.document.path);
            let lines = [new, &loss.owner].map(|it| it.document.lines_of(it.declaration().span));
            let edited =
                lines.into_iter().flatten().find(|&it| file.is_some_and(|file| file.is_added(it)));
            let claim = format!("`{owner}` now serialises {before} as {}.", listed(&after));
            (at_line(&new.document, edited.unwrap_or(new.line())), claim)
        }
        None => (
            where_it_stood(context, &old.document, old.line()),
            format!("`{owner}` no longer serialises {before}."),
        ),
    };
    place.identified_by(format!("{owner} {before}")).says(
        claim,
        format!(
            "{} Stored data and other programs still use the old name.",
            base_had(&old.document, old.line())
        ),
        "Keep the old name on the wire, or migrate the data and the programs that read it.",
    )
}
