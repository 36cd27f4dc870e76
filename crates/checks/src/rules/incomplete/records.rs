//! Python classes whose fields are their constructor's parameters.

use afterpass_index::{Fit, Resolver, Symbol};
use afterpass_syntax::{DeclarationKind, Family, Names};

use super::calls::CallSite;
use super::edits::type_text;
use super::tokens::texts_in;

/// A field with one of these is not passed as it is written.
const SPECIAL_FIELDS: Names = Names("init alias validation_alias KW_ONLY kw_only model_config");

/// Whether it takes arguments that are not its fields; `None` if it is no record.
fn takes_extras(class: &Symbol) -> Option<bool> {
    let (declaration, document) = (class.declaration(), &class.document);
    let supertypes = declaration.supertypes.iter().filter_map(|&it| document.model().last_name(it));
    let mut marks = declaration.annotations.iter().map(|it| it.name).chain(supertypes);
    marks.find_map(|mark| match document.slice(mark).rsplit('.').next()? {
        _ if class.family() != Family::Python => None,
        "dataclass" | "NamedTuple" => Some(false),
        "BaseModel" => Some(true),
        _ => None,
    })
}

pub fn is_record(class: &Symbol) -> bool {
    takes_extras(class).is_some()
}

/// In order, if nothing makes the constructor differ from them.
fn fields(resolver: &Resolver<'_>, class: &Symbol) -> Option<Vec<Symbol>> {
    let mut lineage = resolver.supertypes(class).known;
    lineage.insert(0, class.clone());
    let mut fields: Vec<Symbol> = Vec::new();
    for (holder, is_root) in lineage.iter().rev().zip((0..).map(|it| it == 0)) {
        let declaration = holder.declaration();
        // Beside the mark of a record, any other base or decorator may add to it.
        let is_plain = is_record(holder)
            && declaration.supertypes.len() + declaration.annotations.len()
                <= 1 + usize::from(!is_root)
            && declaration
                .annotations
                .iter()
                .all(|it| !holder.document.slice(it.span).contains("init"))
            && holder.members().all(|it| {
                it.kind() != DeclarationKind::Constructor
                    && !matches!(it.name(), "__new__" | "Config")
                    && it
                        .declaration()
                        .annotations
                        .iter()
                        .all(|mark| !it.document.slice(mark.span).contains("before"))
            });
        is_plain.then_some(())?;
        for field in holder.members().filter(|it| it.kind() == DeclarationKind::Field) {
            let span = field.declaration().span;
            texts_in(&field.document, span).all(|it| !SPECIAL_FIELDS.has(it)).then_some(())?;
            let is_listed = span.start == field.declaration().name.start
                && field.declaration().type_span.is_some();
            match fields.iter_mut().find(|it| it.name() == field.name()) {
                _ if !is_listed || type_text(&field).contains("ClassVar") => {}
                Some(inherited) => *inherited = field,
                None => fields.push(field),
            }
        }
    }
    Some(fields)
}

/// `None` if the call fits, or if that cannot be told.
pub fn misfit(resolver: &Resolver<'_>, site: &CallSite, class: &Symbol) -> Option<Fit> {
    let (takes_extras, fields) = (takes_extras(class)?, fields(resolver, class)?);
    let arguments = &site.call().arguments;
    arguments.iter().all(|it| !it.is_spread).then_some(())?;
    let label = |position: usize| arguments[position].name.map(|it| site.document.slice(it));
    let positional = arguments.iter().filter(|it| it.name.is_none()).count();
    let is_foreign =
        |&at: &usize| label(at).is_some_and(|label| fields.iter().all(|it| it.name() != label));
    if let Some(position) = (0..arguments.len()).find(is_foreign).filter(|_| !takes_extras) {
        return Some(Fit::NoSuchName(position));
    }
    if positional > fields.len() {
        return Some(Fit::TooMany { takes: fields.len() });
    }
    let is_required = |field: &&Symbol| {
        field.declaration().value.is_none()
            && !(takes_extras
                && (field.name().starts_with('_')
                    || Names("*Optional* *None* *default*").has(&type_text(field))))
    };
    let mut rest = fields[positional..].iter().filter(is_required);
    rest.find(|field| (0..arguments.len()).all(|at| label(at) != Some(field.name())))
        .cloned()
        .map(Fit::Lacks)
}
