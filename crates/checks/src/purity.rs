//! Whether deleting an expression can change what the program does.

use afterpass_syntax::{Names, Span, TokenClass};

use crate::rules::Source;

/// Words and operators that act, wait, move a value or may fail.
const ACTING: Names = Names("await yield new delete throw ++ -- += -= := <- ? !! ... mut move");

/// Only reads: it may call a well-known harmless function, or a getter.
pub fn only_reads(source: &Source<'_>, span: Span) -> bool {
    let facts = source.facts;
    let tokens = facts.tokens_in(span);
    let calls = facts.calls_in(span);
    let acts = tokens.iter().enumerate().any(|(index, token)| {
        let text = source.text(token.span);
        // Inside a macro, the grammar sees no calls.
        let is_unseen_call = token.is_name()
            && tokens.get(index + 1).is_some_and(|next| Names("( !").has(source.text(next.span)))
            && !calls.iter().any(|call| call.callee.contains(token.span))
            && !source.dialect.pure_calls.has(&format!(".{text}"));
        let is_assignment = text == "=" && !source.dialect.indentation_matters;
        is_unseen_call || token.class == TokenClass::Syntax && (ACTING.has(text) || is_assignment)
    });
    // Operators inside a string leave no tokens.
    let acts_in_text = tokens.iter().enumerate().any(|(index, token)| {
        let interpolates = tokens.get(index + 1).is_some_and(|next| token.span.contains(next.span));
        interpolates
            && ["++", "--}", "{--", ":=", "await "]
                .iter()
                .any(|it| source.text(token.span).contains(it))
    });
    !acts
        && !acts_in_text
        && calls.iter().all(|call| source.dialect.pure_calls.has(source.text(call.callee)))
}

/// Cannot even fail: no getter, index or division that someone may have written for its effect.
pub fn is_inert(source: &Source<'_>, span: Span) -> bool {
    let tokens = source.facts.tokens_in(span);
    let may_fail = tokens.iter().enumerate().any(|(index, token)| {
        let follows_value = index > 0 && tokens[index - 1].class != TokenClass::Syntax;
        let text = source.text(token.span);
        token.class == TokenClass::Member
            || follows_value && text == "["
            || Names("/ // % as for").has(text)
    });
    let computes = tokens.iter().any(|token| Names("+ - == != < >").has(source.text(token.span)));
    let may_move = source.dialect.moves_values && !computes && tokens.iter().any(|it| it.is_name());
    !may_fail && !may_move && only_reads(source, span)
}
