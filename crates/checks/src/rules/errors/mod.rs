//! The error-handling rules, and what they both know about calls.

mod callees;
mod callers;
pub mod discarded_error;
mod probes;
pub mod swallowed_error;

use afterpass_syntax::{Binding, Call, Names, Span};

use super::Source;
use crate::phrases::{has_part, name_parts};
use crate::silencing::MARKER;

/// Giving up a resource can fail, and there is then nothing left to do.
const CLEAN_UP: Names = Names(
    "close closeall closequietly cleanup teardown dispose release shutdown stop kill terminate \
     cancel abort unlink rmtree disconnect destroy quietly del drop exit",
);
/// A function with such a name answers a question, and failure is one of the answers.
const QUESTION: Names =
    Names("is has can try exists supports available probe detect maybe safe valid");
/// Words that make a comment longer without giving a reason.
const FILLER: Names = Names(
    "ignore ignored ignoring error errors err exception exceptions the any all it this a an do nothing \
     just silently silent fail fails failure skip pass no op noop continue on if and todo fixme handle \
     swallow empty intentionally to is we",
);

impl<'a> Source<'a> {
    /// The call that gives `span` its value, with or without an `await`.
    fn call_at(&self, span: Span) -> Option<&'a Call> {
        self.facts.calls_in(span).iter().find(|call| span.contains(call.span))
    }

    /// The last part of a callee: `Scan` of `rows.Scan`.
    fn called_name(&self, callee: Span) -> &'a str {
        let tokens = self.facts.tokens_in(callee);
        tokens.iter().rfind(|token| token.is_name()).map_or("", |token| self.text(token.span))
    }

    /// The statement that last set `name` before it stands here.
    fn binding_before(&self, name: Span) -> Option<&'a Binding> {
        let earlier = &self.facts.bindings
            [..self.facts.bindings.partition_point(|it| it.name.start < name.start)];
        earlier
            .iter()
            .rev()
            .find(|it| self.text(it.name) == self.text(name) && it.scope.contains(name))
    }

    fn is_probe_call(&self, call: &Call) -> bool {
        self.dialect.probe_calls.has(self.text(call.callee))
            || is_question(self.called_name(call.callee))
    }

    fn is_clean_up_call(&self, call: &Call) -> bool {
        is_clean_up(self.called_name(call.callee))
            || Names("os.Remove* os.remove *fs::remove_* *.deleteIfExists *.rm *.rmSync")
                .has(self.text(call.callee))
    }

    fn is_in_clean_up(&self, span: Span) -> bool {
        let name = self.function_name(span);
        is_clean_up(name) || has_part(name, Names("quietly silently"))
    }

    /// Whether a comment in `span` gives a reason, and not just the word "ignore".
    fn is_explained(&self, span: Span) -> bool {
        let comments = self.facts.comments_in(span).iter().map(|comment| self.text(comment.span));
        let words = comments.filter(|text| !text.contains(MARKER)).flat_map(name_parts);
        words.filter(|word| !FILLER.has(word)).count() >= 2
    }
}

/// `cancel` gives up a resource; `cancel_order` is the program's business.
fn is_clean_up(name: &str) -> bool {
    let parts = name_parts(name);
    CLEAN_UP.has(&parts.concat()) || has_part(name, Names("cleanup teardown unlock rollback"))
}

fn is_question(name: &str) -> bool {
    let parts = name_parts(name);
    parts.first().is_some_and(|first| QUESTION.has(first))
        || parts.last().is_some_and(|last| Names("exists available supported null none").has(last))
}
