//! The dotted names by which the catalogue knows values: from imports, types and chains of members.

use afterpass_index::Symbol;
use afterpass_syntax::flow::{Id, Op};
use afterpass_syntax::{DeclarationKind, Family, Modifiers, Names, Span};

use crate::analysis::File;
use crate::value::{Key, Marks, Value};
use afterpass_workspace::Danger;

/// Of a longer chain, the middle is left out.
const LONGEST: usize = 12;
/// No attack can be spelt in them.
const HARMLESS: Names = Names(
    "int Int Integer long Long short Short float Float double Double bool boolean Boolean number bigint BigDecimal \
     BigInteger Decimal UUID UUID4 Uuid LocalDate LocalDateTime Instant Date date datetime Time Duration \
     int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 float32 float64 i8 i16 i32 i64 u16 u32 u64 isize usize f32 f64 \
     PositiveInt Literal",
);
/// They stand around a type without changing what it can hold.
const WRAPPERS: Names = Names(
    "Optional Option List list Set set Vec Array Promise Result Annotated Path Query None null undefined mut uuid time _",
);
const VAGUE: Names = Names("var Object Any any unknown interface object");

/// A label may have two names, with a space between: by where the value came from, and by its type.
pub fn joined(base: Option<&str>, name: &str) -> Key {
    let longer = |base: &str| {
        let end = base.match_indices('.').nth(LONGEST).map_or(base.len(), |it| it.0);
        format!("{}.{name}", &base[..end])
    };
    Vec::from_iter(base.unwrap_or("_").split(' ').map(longer)).join(" ").into()
}

pub fn both(origin: Option<Key>, written: Option<Key>) -> Option<Key> {
    let (Some(origin), Some(written)) = (&origin, &written) else { return origin.or(written) };
    Some(format!("{} {}", origin.split(' ').next()?, written.rsplit(' ').next()?).into())
}

pub fn is_harmless_type(written: &str) -> bool {
    // What follows the type in these is not one.
    let first = if ["Annotated[", "Result<"].iter().any(|it| written.contains(it)) {
        written.split(',').next()
    } else {
        written.split("Literal[").next()
    };
    let is_wrapper = |word: &&str| WRAPPERS.has(word) || written.contains(&format!("{word}::"));
    let mut words =
        afterpass_index::words(first.unwrap_or(written)).filter(|it| !is_wrapper(it)).peekable();
    (words.peek().is_some() || written.contains("Literal[")) && words.all(|it| HARMLESS.has(it))
}

pub fn is_enum(class: &Symbol) -> bool {
    class.kind() == DeclarationKind::Enum
        || class.family() == Family::Python
            && class.document.text.line(class.line()).contains("Enum)")
}

/// By its type, or by a validator that a framework runs before the handler.
pub fn is_harmless_field(field: &Symbol) -> bool {
    let (document, declaration) = (&field.document, field.declaration());
    let has_validator = || {
        let class = field.parent().map_or("", |it| document.slice(it.declaration().span));
        class.contains(&format!("validator(\"{}\"", field.name()))
    };
    let line = document.slice(declaration.span);
    declaration.type_span.is_some_and(|it| {
        is_harmless_type(document.slice(it)) && field.family() != Family::JavaScript
    }) || declaration.annotations.iter().any(|it| document.slice(it.name).ends_with("Pattern"))
        || ["pattern=", "regex=", "oneof=", "alphanum"].iter().any(|it| line.contains(it))
        || field.family() == Family::Python && has_validator()
}

impl File {
    pub fn spelling(&self, id: Id) -> String {
        self.flow().spelling(id, self.document.text.as_str())
    }

    pub fn last_name(&self, id: Id) -> Option<Span> {
        match self.flow()[id] {
            Op::Name(name) | Op::Member(_, name) => Some(name),
            Op::Cast(inner, _) => self.last_name(inner),
            _ => None,
        }
    }

    /// With what its first name was imported as.
    pub fn qualified(&self, name: &str) -> Key {
        let (first, rest) = name.split_at(name.find('.').unwrap_or(name.len()));
        let mut imports = self.document.facts.imports.iter();
        let Some(import) = imports.find(|it| it.binding.as_deref() == Some(first)) else {
            return name.into();
        };
        let member = import.member.as_deref().filter(|it| *it != "default");
        // `import a.b` binds `a`, and a module of the project's own says nothing by its path.
        if member.is_none()
            && (self.family == Family::Python && import.module.starts_with(&format!("{first}."))
                || import.module.starts_with('.'))
        {
            return name.into();
        }
        let parts = module_label(&import.module).into_iter().chain(member);
        (Vec::from_iter(parts).join(".").replace('-', "_") + rest).into()
    }

    pub fn type_label(&self, written: &str) -> Option<Key> {
        let bare = written.trim_start_matches([':', ' ', '&', '*', '"']).trim_start_matches("mut ");
        let held = ["State<", "Data<", "Extension<", "Arc<"]
            .iter()
            .filter_map(|it| Some(bare.rfind(it)? + it.len()));
        let bare = &bare[held.max().unwrap_or(0)..];
        let end = bare
            .find(|it: char| !it.is_alphanumeric() && !"_.:".contains(it))
            .unwrap_or(bare.len());
        Some(&bare[..end])
            .filter(|it| !it.is_empty() && !VAGUE.has(it))
            .map(|it| self.qualified(&it.replace("::", ".")))
    }

    /// Only a cast that converts, or a type that a compiler enforces, makes a value harmless.
    pub fn typed(&self, mut value: Value, written: &str) -> Value {
        if is_harmless_type(written) && !matches!(self.family, Family::Python | Family::JavaScript)
        {
            // A truth can still be a lie.
            value
                .taints
                .retain(|it| it.origin.is_source() && written.to_lowercase().contains("bool"));
            value = value.marked(Marks::SAFE - Marks::safe_for(&[Danger::Access]));
        }
        Value { label: both(value.label, self.type_label(written)), ..value }
    }

    pub fn declared(&self, value: Value, symbol: &Symbol) -> Value {
        match symbol.declaration().type_span.filter(|_| !symbol.kind().is_callable()) {
            Some(written) => self.typed(value, self.text(written)),
            None => value,
        }
    }

    /// Whether it gets a value other than its first, anywhere in its file.
    pub fn is_written(&self, symbol: &Symbol) -> bool {
        let (model, name) = (self.document.model(), symbol.name());
        let mut uses =
            self.document.uses_of(name).iter().filter(|it| it.span != symbol.declaration().name);
        let text = self.document.text.as_str();
        symbol.is(Modifiers::REASSIGNED)
            || model.named_in(symbol.declaration().scope, name).count() > 1
            || uses.any(|it| {
                let next = text[it.span.end as usize..].trim_start_matches(' ');
                next.starts_with('=') && !next.starts_with("==")
                    || ["++", "--", "+=", "-="].iter().any(|it| next.starts_with(it))
            })
    }
}

/// Its names, without a version or a scheme.
pub fn module_label(module: &str) -> Vec<&str> {
    let is_version = |it: &str| it.strip_prefix('v').is_some_and(|it| it.parse::<u8>().is_ok());
    let names = module.trim_start_matches("node:").split(['.', '/', ':']);
    names.filter(|it| !it.is_empty() && !is_version(it)).collect()
}
