//! From what is broken to findings, one for each cause.

use std::collections::BTreeMap;
use std::sync::Arc;

use afterpass_index::{Document, Symbol};
use afterpass_syntax::Modifiers;

use super::declared::{display_name, signature};
use crate::context::Context;
use crate::phrases::listed;
use crate::problem::Problem;
use crate::rules::contracts::place::{
    at_line, base_had_code, change_of, line_span, where_it_stood,
};

pub struct Break {
    pub name: String,
    pub base: Arc<Document>,
    pub line: u32,
    /// `None` for an export of something that is declared elsewhere.
    pub old: Option<Symbol>,
    pub fate: Fate,
}

pub enum Fate {
    Removed,
    OverloadRemoved,
    /// With the module that is gone.
    ModuleRemoved(String),
    /// With the module that no longer has it.
    Unexported(String),
    Hidden(Symbol),
    Renamed(Symbol),
    Moved(Symbol),
    /// With the rest of a sentence that says how.
    Changed(Symbol, String),
    /// A type has a new member, which its users must supply.
    Demands(Symbol, String),
}

impl Break {
    pub fn of(old: &Symbol, fate: Fate) -> Self {
        let line = line_of(old);
        Self {
            name: display_name(old),
            base: old.document.clone(),
            line,
            old: Some(old.clone()),
            fate,
        }
    }

    pub fn successor(&self) -> Option<&Symbol> {
        match &self.fate {
            Fate::Hidden(new) | Fate::Renamed(new) | Fate::Moved(new) => Some(new),
            Fate::Changed(new, _) | Fate::Demands(new, _) => Some(new),
            _ => None,
        }
    }

    /// Equal for the breaks that one edit caused.
    fn cause(&self, context: &Context<'_>) -> String {
        let path = &self.base.path;
        let hunk = || change_of(context, path).and_then(|it| it.old_hunk(self.line));
        let member = self.old.as_ref().filter(|it| it.is_member()).map(Symbol::name);
        match &self.fate {
            Fate::ModuleRemoved(module) => format!("module {module}"),
            Fate::Removed | Fate::OverloadRemoved
                if member.is_some() && self.name.ends_with(')') =>
            {
                format!("{path} {}", self.name)
            }
            Fate::Removed | Fate::Unexported(_) => {
                format!("{path} {:?} {}", hunk(), self.how(false))
            }
            Fate::Moved(new) => format!("{path} {}", new.document.path),
            // The implementations of an interface change with it.
            Fate::Changed(_, how) if member.is_some() && !self.name.ends_with(')') => {
                format!("{member:?} {how}")
            }
            Fate::Renamed(new) if member.is_some() => format!("{member:?} {}", new.name()),
            _ => format!("{} {}", self.name, self.how(false)),
        }
    }

    fn how(&self, is_many: bool) -> String {
        let is = if is_many { "are" } else { "is" };
        match &self.fate {
            Fate::Removed => format!("{is} removed"),
            Fate::OverloadRemoved => "loses an overload".to_owned(),
            Fate::ModuleRemoved(module) => format!("{is} gone, with the whole of `{module}`"),
            Fate::Unexported(module) => format!("{is} no longer exported by `{module}`"),
            Fate::Hidden(_) => format!("{is} no longer public"),
            Fate::Renamed(new) => format!("{is} renamed to `{}`", new.name()),
            Fate::Moved(new) => format!("{is} moved to {}, with no re-export", new.document.path),
            Fate::Changed(_, how) | Fate::Demands(_, how) => how.clone(),
        }
    }
}

pub fn line_of(symbol: &Symbol) -> u32 {
    let it = symbol.declaration();
    symbol.document.line_of(if symbol.name().is_empty() { it.span } else { it.name })
}

pub fn problems(context: &Context<'_>, mut breaks: Vec<Break>) -> Vec<Problem> {
    breaks.sort_by_cached_key(|it| {
        (
            !it.old.as_ref().is_some_and(|it| it.is(Modifiers::ABSTRACT)),
            it.base.path.clone(),
            it.line,
        )
    });
    // A field that is a constructor's parameter too is one thing.
    let parameters: Vec<Symbol> = (breaks.iter().filter(|it| it.name.ends_with(')')))
        .flat_map(|it| it.old.iter().flat_map(Symbol::parameters))
        .collect();
    breaks.retain(|it| it.old.as_ref().is_none_or(|old| !parameters.contains(old)));
    let mut causes: BTreeMap<String, Vec<&Break>> = BTreeMap::new();
    for broken in &breaks {
        causes.entry(broken.cause(context)).or_default().push(broken);
    }
    causes.values().map(|group| problem(context, group)).collect()
}

fn problem(context: &Context<'_>, group: &[&Break]) -> Problem {
    let first = group[0];
    let is_edit = matches!(first.fate, Fate::Changed(..) | Fate::Demands(..) | Fate::Renamed(_));
    let named = if is_edit { &group[..1] } else { group };
    let mut names = Vec::from_iter(named.iter().map(|it| format!("`{}`", it.name)));
    names.dedup();
    let place = match (&first.fate, first.successor()) {
        (Fate::Moved(_), _)
            if change_of(context, &first.base.path).is_some_and(|it| it.head.is_some()) =>
        {
            where_it_stood(context, &first.base, first.line)
        }
        (Fate::Changed(..), Some(new)) => at_line(&new.document, edited_line(context, new)),
        (_, Some(new)) => at_line(&new.document, line_of(new)),
        (_, None) => where_it_stood(context, &first.base, first.line),
    };
    let code =
        first.old.as_ref().map_or(first.base.slice(line_span(&first.base, first.line)), signature);
    let remedy = match first.fate {
        Fate::Changed(..) => {
            "Keep the old signature working, with a default, an overload or a new name"
        }
        Fate::Demands(..) => "Give it a default, or put it in a new type",
        Fate::Moved(_) | Fate::Unexported(_) => "Export it from the old place too",
        _ => "Keep the old name, marked as deprecated",
    };
    let claim = format!("The public {} {}.", listed(&names), first.how(names.len() > 1));
    let problem = place.identified_by(&claim).says(
        claim,
        format!(
            "{} Code outside the project can depend on it.",
            base_had_code(&first.base, first.line, code)
        ),
        format!("{remedy}; or release this as a breaking change."),
    );
    let others = group[1..].iter().filter(|_| is_edit).filter_map(|it| it.successor());
    others.fold(problem, |problem, it| {
        problem.see(&it.document, it.declaration().name, "the same change")
    })
}

/// The first line of its signature that the change wrote.
fn edited_line(context: &Context<'_>, symbol: &Symbol) -> u32 {
    let (first, document) = (line_of(symbol), &symbol.document);
    let mut lines = first..document.lines_of(super::declared::header(symbol)).end;
    let file = context.changed(&document.path);
    lines.find(|&line| file.is_some_and(|it| it.is_added(line))).unwrap_or(first)
}
