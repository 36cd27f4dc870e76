//! What the signature of a called function says about its failure.

use afterpass_index::{Mention, Resolution, Symbol};
use afterpass_syntax::{Call, Modifiers, Reference};

use crate::rules::Source;

impl<'a> Source<'a> {
    fn called_reference(&self, call: &Call) -> Option<&'a Reference> {
        let name = self.called_name(call.callee);
        let references = self.document.model().references_in(call.callee);
        references.iter().rfind(|it| self.text(it.name) == name && it.call.is_some())
    }

    /// The project's functions that `call` can mean: one, unless it is ambiguous.
    pub(super) fn callees(&self, call: &Call) -> Vec<Symbol> {
        let meaning = self.called_reference(call).zip(self.resolver());
        match meaning.map(|(it, resolver)| resolver.resolve(self.document, it.expression)) {
            Some(Resolution::Resolved(symbol)) => vec![symbol],
            Some(Resolution::Ambiguous(symbols)) => symbols,
            _ => Vec::new(),
        }
    }

    /// From summaries alone, so that most calls are never resolved.
    fn may_call(&self, call: &Call, wanted: Mention) -> bool {
        let mentions = self.context.index.mentions(self.family, self.called_name(call.callee));
        mentions.iter().any(|(_, how)| how.contains(wanted))
    }

    /// Whether every function that the call can mean returns its failure as a value.
    pub(super) fn returns_error(&self, call: &Call) -> bool {
        let is_known = self.dialect.fallible_calls.has(self.text(call.callee));
        if !is_known && !self.may_call(call, Mention::FALLIBLE) {
            return false;
        }
        match self.may_call(call, Mention::DEFINED).then(|| self.callees(call)) {
            Some(callees) if !callees.is_empty() => callees.iter().all(is_fallible),
            _ => is_known,
        }
    }

    /// Whether the call only starts the work, and returns something to wait for.
    pub(super) fn is_async(&self, call: &Call) -> bool {
        let is_plain = |it: &Symbol| {
            let mut body = it.document.facts.tokens_in(it.declaration().span).iter();
            !it.is(Modifiers::DECORATED)
                && !body.any(|token| it.document.slice(token.span) == "yield")
        };
        self.may_call(call, Mention::DEFINED)
            && matches!(&self.callees(call)[..], [it] if it.is(Modifiers::ASYNC) && is_plain(it))
    }
}

pub fn is_fallible(function: &Symbol) -> bool {
    let name = function.declaration().name;
    function.document.facts.enclosing(name).any(|it| it.name == name && it.fallible)
}
