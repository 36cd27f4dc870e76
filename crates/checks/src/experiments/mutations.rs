//! Small mistakes that could have been made in the changed lines.

use std::sync::Arc;

use afterpass_index::{Document, paths};
use afterpass_protocol::TextEdit;
use afterpass_syntax::{Family, Names, Span, Token, TokenClass};
use afterpass_workspace::Text;

use crate::context::Context;

const MOST_ON_A_LINE: usize = 3;
const MOST: usize = 2000;

const OPERATORS: &[(&str, &str)] = &[
    ("==", "!="),
    ("!=", "=="),
    ("===", "!=="),
    ("!==", "==="),
    ("<", "<="),
    ("<=", "<"),
    (">", ">="),
    (">=", ">"),
    ("&&", "||"),
    ("||", "&&"),
    ("and", "or"),
    ("or", "and"),
    ("+", "-"),
    ("-", "+"),
    ("*", "/"),
    ("/", "*"),
    ("//", "*"),
    ("%", "*"),
    ("+=", "-="),
    ("-=", "+="),
    ("*=", "/="),
    ("/=", "*="),
];
const TRUTHS: &[(&str, &str)] = &[("true", "false"), ("True", "False")];
/// Calls in which a mistake changes only what is logged, or how fast it goes.
const UNOBSERVED: Names = Names(
    "log logger _log _logger LOG LOGGER Log logging slog console warnings tracing debug debug! \
     info! warn! error! trace! debug_assert* sleep Sleep with_capacity reserve make",
);
/// Lines that decide only how a module is loaded.
const LOADING: [&str; 4] = ["__name__", "TYPE_CHECKING", "require.main", "import.meta"];

#[derive(Clone)]
pub struct Mutation {
    pub edit: TextEdit,
    pub original: String,
    /// The definition around it.
    pub symbol: Option<String>,
    document: Arc<Document>,
}

impl Mutation {
    /// The whole file with the mistake in it. `None` if that does not parse.
    pub fn applied(&self) -> Option<Vec<u8>> {
        let text = &self.document.text;
        let bytes = text.edited([&self.edit]).ok()?;
        (!crate::breaks_syntax(&self.edit.file, text, &Text::decode(bytes.clone())?))
            .then_some(bytes)
    }

    /// Its line, with the mistake in it.
    pub fn line(&self) -> String {
        let line = self.document.text.line(self.edit.line);
        let before = line.chars().take(self.edit.column as usize - 1);
        let after = line.chars().skip(self.edit.end_column as usize - 1);
        String::from_iter(before.chain(self.edit.new_text.chars()).chain(after)).trim().to_owned()
    }
}

pub(super) fn of(context: &Context<'_>) -> Vec<Mutation> {
    let mut ranked = Vec::new();
    for (file, document) in context.sources() {
        let path = &*document.path;
        let is_script = path.ends_with(".kts")
            || Names("*.config.* setup.py build.rs *.d.ts *.pyi").has(paths::file_name(path));
        if document.is_test
            || is_script
            || paths::is_example(path)
            || context.excluded.contains(&path)
        {
            continue;
        }
        for line in file.hunks.iter().flat_map(|hunk| hunk.new.clone()) {
            let found = on_line(document, line).into_iter().take(MOST_ON_A_LINE);
            ranked.extend(found.enumerate().map(|(rank, it)| (rank, document, it)));
        }
    }
    ranked.sort_by_key(|(rank, ..)| *rank);
    let mutation = |(_, document, (span, new_text)): (usize, &Arc<Document>, (Span, String))| {
        let [start, end] = [span.start, span.end].map(|it| document.text.position(it as usize));
        let (file, line, column) = (document.path.clone(), start.line, start.column);
        Mutation {
            edit: TextEdit { file, line, column, end_line: line, end_column: end.column, new_text },
            original: document.slice(span).to_owned(),
            symbol: document.symbol_at(span),
            document: document.clone(),
        }
    };
    ranked.into_iter().take(MOST).map(mutation).collect()
}

/// The most telling first. None reaches beyond the line.
fn on_line(document: &Document, line: u32) -> Vec<(Span, String)> {
    let (facts, whole) = (&document.facts, document.span_of_lines(line..line + 1));
    let text = document.text.line(line).trim_start();
    if text.starts_with(['@', '#']) || LOADING.iter().any(|sign| text.contains(sign)) {
        return Vec::new();
    }
    let places = || facts.token_range(whole).map(|at| Place { document, at, line: whole });
    let mut found: Vec<_> = places().filter_map(|place| place.operator()).collect();
    found.extend(places().filter_map(|place| place.constant()));
    if found.is_empty() {
        found.extend(places().filter_map(|place| place.outcome()));
        let statements = facts.calls_in(whole).iter().filter_map(|call| call.statement);
        let dropped =
            statements.filter(|it| it.removable && facts.enclosing_function(it.span).is_some());
        found.extend(dropped.map(|statement| (statement.span, String::new())));
    }
    found.retain(|&(span, _)| {
        whole.contains(span) && !document.is_test_code(span) && is_observed(document, span)
    });
    found
}

fn is_observed(document: &Document, span: Span) -> bool {
    let near = document.facts.enclosing_function(span).map_or(Span::new(0, 0), |it| it.span);
    let mut around = document.facts.calls_in(near).iter().filter(|call| call.span.overlaps(span));
    !around.any(|call| {
        let callee = document.slice(call.callee);
        callee.split(['.', ':']).any(|part| UNOBSERVED.has(part))
            || document.dialect().is_some_and(|dialect| dialect.debug_prints.has(callee))
    })
}

struct Place<'a> {
    document: &'a Document,
    /// Which token.
    at: usize,
    line: Span,
}

impl Place<'_> {
    fn token(&self, step: isize) -> Option<&Token> {
        self.document.facts.tokens.get(self.at.checked_add_signed(step)?)
    }

    fn text(&self, step: isize) -> &str {
        self.token(step).map_or("", |token| self.document.slice(token.span))
    }

    fn family(&self) -> Option<Family> {
        self.document.language.map(|language| language.family)
    }

    fn operator(&self) -> Option<(Span, String)> {
        let (token, text) =
            (self.token(0).filter(|it| it.class == TokenClass::Syntax)?, self.text(0));
        let (before, after) = (self.token(-1)?, self.token(1)?);
        // Commas and semicolons are no tokens.
        let gap = self.document.slice(Span { start: before.span.end, end: token.span.start });
        let ends_value = before.class != TokenClass::Syntax
            || [")", "]", "self", "this", "true", "false"].contains(&self.text(-1));
        let is_infix = ends_value && !gap.contains([',', ';']);
        let is_python = self.family() == Some(Family::Python);
        let replaced = match text {
            "not" if self.text(-1) == "is" || self.text(1) == "in" || !is_infix => "",
            "!" if !is_infix && self.text(1) != "[" => "",
            "is" if is_python && self.text(1) != "not" => "is not",
            "in" if is_python && is_infix && !self.document.slice(self.line).contains("for ") => {
                "not in"
            }
            _ if !is_infix => return None,
            // Without spaces, these may be the brackets of a type.
            "<" | ">"
                if (gap.is_empty() || token.span.end == after.span.start)
                    && !matches!(self.family()?, Family::Python | Family::Go) =>
            {
                return None;
            }
            "+" | "+=" | "%" | "*" | "/"
                if [before, after].iter().any(|it| it.class == TokenClass::Text) =>
            {
                return None;
            }
            _ => OPERATORS.iter().find(|(operator, _)| *operator == text)?.1,
        };
        let is_word_dropped =
            replaced.is_empty() && text == "not" && self.line.contains(after.span);
        let end = if is_word_dropped { after.span.start } else { token.span.end };
        Some((Span { end, ..token.span }, replaced.to_owned()))
    }

    fn constant(&self) -> Option<(Span, String)> {
        let (token, text) = (self.token(0)?, self.text(0));
        let mut truths = TRUTHS.iter().flat_map(|&(yes, no)| [(yes, no), (no, yes)]);
        if let Some((_, opposite)) = truths.find(|(truth, _)| *truth == text) {
            return Some((token.span, opposite.to_owned()));
        }
        let is_plain = token.class == TokenClass::Literal && self.text(-1) != ".";
        let other = match text.split_once('.') {
            _ if !is_plain
                || text.starts_with('0') && text.len() > 1 && !text.starts_with("0.") =>
            {
                return None;
            }
            Some((whole, part)) => format!("{}.{part}", whole.parse::<u32>().ok()?.checked_add(1)?),
            None => text.parse::<u32>().ok()?.checked_add(1)?.to_string(),
        };
        Some((token.span, other))
    }

    /// For a line with nothing smaller to get wrong: its condition, or what it returns.
    fn outcome(&self) -> Option<(Span, String)> {
        let family = self.family()?;
        let rest =
            self.document.facts.tokens_in(Span { start: self.token(1)?.span.start, ..self.line });
        let value = rest.first()?.span.to(rest.last()?.span);
        let source = self.document.slice(value);
        match (self.text(0), family) {
            ("if" | "elif" | "while", _) => {
                let step = if self.text(1) == "(" && family != Family::Python { 2 } else { 1 };
                let first =
                    self.token(step).filter(|_| !source.contains('=') && self.text(1) != "let")?;
                let not = if family == Family::Python { "not " } else { "!" };
                Some((first.span, format!("{not}{}", self.text(step))))
            }
            ("return", _)
                if rest.len() == 1 && source.starts_with(['"', '\'']) && source.len() > 2 =>
            {
                Some((value, "\"\"".to_owned()))
            }
            ("return", _) if ["None", "null", "undefined"].contains(&source) => None,
            ("return", Family::Python) => Some((value, "None".to_owned())),
            ("return", Family::JavaScript) => Some((value, "undefined".to_owned())),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use afterpass_syntax::Depth;

    use super::*;

    /// The second line of `source`, after each of its mutations.
    fn mutated(path: &str, source: &str) -> Vec<String> {
        let document =
            Document::parse(path, Text::decode(source.into()).unwrap(), Depth::Full).unwrap();
        let line = |(span, new): (Span, String)| {
            let mut text = source.to_owned();
            text.replace_range(span.start as usize..span.end as usize, &new);
            text.lines().nth(1).unwrap().trim().to_owned()
        };
        on_line(&document, 2).into_iter().map(line).collect()
    }

    #[test]
    fn each_language_gets_mistakes_that_mean_something() {
        let python =
            |line: &str| ("a.py", format!("def f(a, b):\n    {line}\n        g()\n    g()\n"));
        let braces = |path, head: &str, line: &str| (path, format!("{head} {{\n    {line}\n}}\n"));
        let cases: [(_, &[&str]); 14] = [
            (python("if a>=18:"), &["if a>18:", "if a>=19:"]),
            (python("if a is not None:"), &["if a is None:"]),
            (python("if a not in b:"), &["if a in b:"]),
            (python("if not a:"), &["if a:"]),
            (python("if a:"), &["if not a:"]),
            (python("for x in g(a, -b, *a):"), &[]),
            (("a.py", "def f(a):\n    return g(a)\n".into()), &["return None"]),
            (("a.py", "def f(a):\n    logger.info('x', a + 1)\n".into()), &[]),
            (braces("a.ts", "function f(a)", "const x: Map<A, B> = 'n' + a;"), &[]),
            (braces("a.js", "function f(a)", "if (a) g();"), &["if (!a) g();"]),
            (
                braces("a.rs", "fn f(a: u8)", "vec![*a]; !b && true"),
                &["vec![*a]; b && true", "vec![*a]; !b || true", "vec![*a]; !b && false"],
            ),
            (braces("a.go", "package a; func f()", "return g(a+b)"), &["return g(a-b)"]),
            (
                braces("A.java", "class A", "double f() { return 0.5; }"),
                &["double f() { return 1.5; }"],
            ),
            (braces("a.kt", "fun f(a: Int): Int", "return a % b"), &["return a * b"]),
        ];
        for ((path, source), expected) in cases {
            assert_eq!(mutated(path, &source), expected, "{source}");
        }
    }
}
