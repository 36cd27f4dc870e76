//! Which pieces of a proposal may depend on each other. Where no test runs a line, only this
//! keeps a fix from losing the half that it needs.

use std::collections::BTreeSet;

use afterpass_index::{Document, paths};
use afterpass_syntax::{Span, Token, TokenClass};

use super::pieces::{Kind, Piece};

#[derive(Default)]
pub struct Ties {
    /// The names and literals that it adds or removes.
    altered: BTreeSet<String>,
    /// The names of the functions that it lies in.
    owners: BTreeSet<String>,
    /// The names in those functions, or else on its own lines.
    used: BTreeSet<String>,
}

impl Ties {
    /// Each side is a version of the file, with the hunk's tokens.
    pub fn of_code(sides: [(&Document, &[Token]); 2], place: Option<(&Document, Span)>) -> Self {
        let spelled = |(document, tokens): (&Document, &[Token])| {
            let meaningful = tokens.iter().filter(|token| token.class != TokenClass::Syntax);
            let words = meaningful.map(|token| document.slice(token.span).to_owned());
            BTreeSet::from_iter(words.filter(|word| !matches!(&**word, "self" | "this")))
        };
        let [removed, added] = sides.map(spelled);
        let mut ties =
            Self { altered: &removed ^ &added, used: &removed | &added, ..Self::default() };
        if let Some((document, span)) = place {
            for function in document.facts.enclosing(span).filter(|it| it.is_callable()) {
                ties.owners.insert(document.slice(function.name).to_owned());
                ties.used.extend(spelled((document, document.facts.tokens_in(function.span))));
            }
        }
        ties
    }

    /// For imports, settings and whole files.
    pub fn of_words(removed: &str, added: &str) -> Self {
        let words = |text: &str| {
            let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
            BTreeSet::from_iter(words.filter(|word| word.len() > 1).map(str::to_owned))
        };
        let mut altered = &words(removed) ^ &words(added);
        altered.retain(|word| !matches!(&**word, "import" | "from" | "use" | "as"));
        Self { altered, ..Self::default() }
    }

    /// A new or deleted file is known to others by its name.
    pub fn name_file(&mut self, path: &str) {
        self.altered.insert(paths::stem(path).to_owned());
    }

    pub fn join(&mut self, other: Self) {
        self.altered.extend(other.altered);
        self.owners.extend(other.owners);
        self.used.extend(other.used);
    }
}

/// Groups of pieces that stay or go together.
pub fn bundles<'p>(pieces: &[&'p Piece]) -> Vec<Vec<&'p Piece>> {
    let are_tied = |a: &Piece, b: &Piece| {
        // What a test needs shows when it runs.
        let is_inert =
            |piece: &Piece| piece.is_in_tests || matches!(piece.kind, Kind::Comment | Kind::Prose);
        let (one, other) = (&a.ties, &b.ties);
        let pairs = [
            (&one.altered, &other.altered),
            (&one.owners, &other.used),
            (&other.owners, &one.used),
        ];
        !is_inert(a) && !is_inert(b) && pairs.iter().any(|(some, others)| !some.is_disjoint(others))
    };
    let mut bundles: Vec<Vec<&Piece>> = Vec::new();
    for &piece in pieces {
        let tied = bundles.extract_if(.., |bundle| bundle.iter().any(|it| are_tied(it, piece)));
        let bundle = tied.flatten().chain([piece]).collect();
        bundles.push(bundle);
    }
    bundles
}
