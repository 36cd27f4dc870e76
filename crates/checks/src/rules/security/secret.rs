use afterpass_formats::secrets::{Credential, PRIVATE_KEY, credentials};
use afterpass_index::paths;
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::Span;
use rustc_hash::FxHashSet;

use crate::context::{Context, FileChange};
use crate::problem::Problem;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "secret",
    category: Category::Security,
    severity: Severity::Critical,
    summary: "A token, a private key or a password on an added line.",
    explanation: "\
Whoever can read the repository can use it, also after a later commit has taken it out.

Reported in every text file, generated ones too: \
providers' tokens, private keys, passwords in URLs, and random-looking \
values of settings such as `api_key` or `password`. Placeholders, references to variables, \
passwords for local hosts and values that only moved are not. In tests, examples, docs and \
vendored code only a \
provider's token is critical, and the rest low. No output shows the value, and no model is asked \
to fix it.",
    detector: Detector::Text(detect),
};

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let skipped = FxHashSet::from_iter(context.skipped.iter().map(|it| it.0));
    let skipped = context.change.files.iter().filter(|file| skipped.contains(file.name()));
    let skipped =
        Vec::from_iter(skipped.filter_map(|file| FileChange::as_text(context.change, file)));
    let files = Vec::from_iter(context.files.iter().chain(&skipped));
    files.iter().flat_map(|file| in_file(&files, file)).collect()
}

fn in_file(all: &[&FileChange], file: &FileChange) -> Vec<Problem> {
    let Some(head) = &file.head else { return Vec::new() };
    let (text, path) = (head.text.as_str(), &head.path);
    let is_new = |found: &Credential| {
        let mut bases = all.iter().filter_map(|file| file.base.as_ref());
        file.is_added(head.text.line_of(found.place.start))
            && !bases.any(|base| base.text.as_str().contains(&text[found.place.clone()]))
    };
    let problem = |found: Credential| {
        let span = Span::new(found.place.start, found.place.end);
        let is_made_up = !found.is_issued
            && (head.is_test_code(span)
                || [
                    paths::is_test,
                    paths::is_sample,
                    paths::is_example,
                    paths::is_prose,
                    paths::is_vendored,
                ]
                .iter()
                .any(|is_such| is_such(path)));
        // An id is a short hash, from which a weak password could be guessed.
        let identity = match found.kind {
            "password" => head.text.line(head.line_of(span)).replace(head.slice(span), ""),
            _ => head.slice(span).to_owned(),
        };
        Problem::at(head, span)
            .identified_by(identity.trim())
            .weakness(798)
            .rated(if is_made_up { Severity::Low } else { Severity::Critical })
            .says(
                format!("This line holds a {}.", found.kind),
                "It has the form of a real one, and is no placeholder.",
                "Revoke it, since git keeps it, and read the new one from the environment.",
            )
    };
    let mut found = Vec::from_iter(credentials(path, text).into_iter().filter(is_new));
    found.dedup_by(|next, first| {
        [next.kind, first.kind] == [PRIVATE_KEY; 2]
            && !text[first.place.end..next.place.start].contains("-----BEGIN")
    });
    found.into_iter().map(problem).collect()
}
