//! The flags, commands, variables and keys that source code defines or reads.

use afterpass_index::Document;
use afterpass_syntax::{DeclarationKind, Family, Names, ScopeKind, Span, TokenClass};

use super::named::{Kind, Named};
use crate::phrases::{has_part, name_parts};
use crate::rules::incomplete::tokens::{text_at, texts_in, unquoted};

/// How far back the bracket that opens a call is looked for.
const CALL_TOKENS: usize = 24;

const FLAG_MAKERS: Names =
    Names("add_argument add_option addoption addOption option Option requiredOption Parameter");
const TYPED_FLAG_MAKERS: Names =
    Names("String* Bool* Int* Uint* Float* Duration* Count* Var* Func");
const COMMAND_MAKERS: Names = Names("add_parser command Command CliktCommand NewFlagSet");
const COMPARISONS: Names = Names("== === case equals includes contains");
const ARGUMENT_LISTS: Names = Names("argv Args args");
const COMMAND_WORDS: Names = Names("argv args cmd command subcommand action verb");
const CONFIGURATION: Names =
    Names("config configuration cfg conf settings properties viper prefs preferences");
const KEY_READERS: Names = Names("get* Get* has* IsSet SetDefault setdefault require* lookup");
/// Other programs read these too.
const SHARED_VARIABLES: Names = Names(
    "PATH HOME USER SHELL TERM LANG TZ CI PWD TMP* TEMP EDITOR PAGER NO_COLOR *_PROXY LC_* XDG_* \
     NODE_* NPM_* PYTHON* PIP_* UV_* RUST* CARGO_* GO* CGO_* JAVA_* GRADLE_* GIT_* GITHUB_* GH_* \
     AWS_* DOCKER_* POSTGRES_* PG* MYSQL_* OTEL_* OPENAI_* ANTHROPIC_* DJANGO_*",
);

pub fn defined_in(document: &Document) -> Vec<Named> {
    let mut found = Vec::new();
    let reads_arguments = ARGUMENT_LISTS.0.split(' ').any(|it| !document.uses_of(it).is_empty());
    for (index, token) in document.facts.tokens.iter().enumerate() {
        let site = Site { document, index };
        let named = match token.class {
            TokenClass::Text => site.named_by_string(reads_arguments),
            TokenClass::Name | TokenClass::Member => site.named_by_word().into_iter().collect(),
            _ => continue,
        };
        let named = named.into_iter().filter(|_| !document.facts.in_test_code(token.span));
        found.extend(named.map(|(kind, name)| Named { kind, name, span: token.span }));
    }
    found.extend(named_by_members(document));
    found.retain(|it| it.kind != Kind::Variable || !SHARED_VARIABLES.has(&it.name));
    found
}

/// One token.
struct Site<'a> {
    document: &'a Document,
    index: usize,
}

impl<'a> Site<'a> {
    fn text(&self, offset: isize) -> &'a str {
        text_at(self.document, self.index.checked_add_signed(offset))
    }

    /// The last name of the call or index that holds the token, and how many strings come first.
    fn holder(&self) -> Option<(Site<'a>, usize)> {
        let (mut depth, mut strings) = (0, 0);
        for index in (self.index.saturating_sub(CALL_TOKENS)..self.index).rev() {
            match text_at(self.document, Some(index)) {
                ")" | "]" => depth += 1,
                "(" | "[" if depth > 0 => depth -= 1,
                "[" if matches!(text_at(self.document, index.checked_sub(1)), "(" | "=") => {}
                "(" | "[" => {
                    return Some((Site { index: index.checked_sub(1)?, ..*self }, strings));
                }
                text => strings += usize::from(text.ends_with(['"', '\'', '`'])),
            }
        }
        None
    }

    /// Whether this name, or one shortly before it on its line, has one of these words.
    fn follows(&self, words: Names) -> bool {
        let tokens = &self.document.facts.tokens;
        let line = self.document.line_of(tokens[self.index].span);
        let near = tokens[self.index.saturating_sub(6)..=self.index].iter();
        near.filter(|it| it.is_name() && self.document.line_of(it.span) == line)
            .any(|it| has_part(self.document.slice(it.span), words))
    }

    fn is_compared_with_a_command(&self) -> bool {
        let is_subject = |index: &usize| {
            Names("switch match when if elif").has(text_at(self.document, Some(*index)))
        };
        let is_arm = self.text(-1) == "case" || matches!(self.text(1), "=>" | "->");
        let mut earlier = (0..self.index).rev().take(400).filter(is_subject);
        let start = earlier
            .find(|&it| !is_arm || !matches!(text_at(self.document, Some(it)), "if" | "elif"));
        start.is_some_and(|start| {
            (start..start + 6).any(|it| has_part(text_at(self.document, Some(it)), COMMAND_WORDS))
        })
    }

    fn named_by_string(&self, reads_arguments: bool) -> Vec<(Kind, String)> {
        let text = unquoted(self.text(0));
        if text.contains(":\"") {
            return keys_in_tag(text);
        }
        let first_word = text.split(' ').next().unwrap_or_default();
        if !is_name(
            first_word.trim_matches(['$', '{', '}', ',']).split([':', '/']).next().unwrap_or(""),
        ) && !text.starts_with('-')
        {
            return Vec::new();
        }
        let holder = self.holder();
        let callee = holder.as_ref().map_or("", |(site, _)| site.text(0));
        let is_first = holder.as_ref().is_some_and(|(_, strings)| *strings == 0);
        let opens_call = is_first && matches!(self.text(-1), "(" | "[");
        let is_on = |words| holder.as_ref().is_some_and(|(site, _)| site.follows(Names(words)));
        let label = if matches!(self.text(-1), ":" | "=") { self.text(-2) } else { "" };
        let is_compared = COMPARISONS.has(self.text(-1))
            || opens_call && COMPARISONS.has(callee)
            || matches!(self.text(1), "=>" | "->" | "in");
        let family = self.document.language.map(|it| it.family);
        let one = |kind, name: &str| vec![(kind, name.to_owned())];

        if text.starts_with('-') {
            let is_defined = FLAG_MAKERS.has(callee) || is_compared;
            let flags = text.split([' ', ',', '/', '=', '|']).filter(|_| is_defined);
            let flags = flags.filter(|it| it.strip_prefix("--").is_some_and(is_name));
            flags.map(|flag| (Kind::Flag, flag.to_owned())).collect()
        } else if label == "Use"
            || COMMAND_MAKERS.has(callee)
                && family != Some(Family::Go)
                && (opens_call || label == "name")
            || opens_call && (callee == "NewFlagSet" || callee == "new" && is_on("subcommand"))
        {
            one(Kind::Command, first_word)
        } else if let Some(key) = text.strip_prefix("${").filter(|_| callee == "Value") {
            one(Kind::Key, key.split([':', '}']).next().unwrap_or(key))
        } else if !is_name(text) {
            Vec::new()
        } else if is_variable(text) && (is_on("env* getenv") || has_part(label, Names("env*"))) {
            one(Kind::Variable, text)
        } else if label == "long"
            || opens_call && matches!(callee, "long" | "longOpt")
            || opens_call && callee == "option" && family == Some(Family::JavaScript)
            || is_first && TYPED_FLAG_MAKERS.has(callee) && is_on("flag flags fs")
        {
            one(Kind::Flag, &format!("--{text}"))
        } else if is_compared && reads_arguments && self.is_compared_with_a_command() {
            one(Kind::Command, text)
        } else if opens_call
            && (self.text(-1) == "[" || KEY_READERS.has(callee))
            && (callee == "getProperty" || is_on(CONFIGURATION.0))
        {
            one(Kind::Key, text)
        } else {
            Vec::new()
        }
    }

    fn named_by_word(&self) -> Option<(Kind, String)> {
        let (word, qualifier) =
            (self.text(0), if self.text(-1) == "." { self.text(-2) } else { "" });
        match word {
            _ if qualifier == "env" && is_variable(word) => Some((Kind::Variable, word.to_owned())),
            _ if CONFIGURATION.has(qualifier) && self.text(1) != "(" && is_distinctive(word) => {
                Some((Kind::Key, word.to_owned()))
            }
            // `#[arg(long)] dry_run: bool`
            "long" if self.text(1) != "=" => {
                Names("arg clap structopt").has(self.holder()?.0.text(0)).then_some(())?;
                let end = (1..).take(CALL_TOKENS * 2).find(|&it| self.text(it) == "]")?;
                let colon = (end..).take(CALL_TOKENS).find(|&it| self.text(it) == ":")?;
                Some((Kind::Flag, format!("--{}", dashed(self.text(colon - 1)))))
            }
            // `dry_run: bool = typer.Option(False)`
            "Option" if qualifier == "typer" => {
                let line = self.document.line_of(self.document.facts.tokens[self.index].span);
                let line = self.document.text.line(line);
                let name = line.split_once(':')?.0.rsplit([' ', '(']).next()?;
                (is_name(name) && !line.contains("\"--"))
                    .then(|| (Kind::Flag, format!("--{}", dashed(name))))
            }
            // `@cli.command()` above a function
            "command"
                if self.text(-3) == "@"
                    && !self.text(2).ends_with(['"', '\''])
                    && self.text(2) != "name" =>
            {
                let span = self.document.facts.tokens[self.index].span;
                let mut later = self.document.facts.definitions.iter();
                let function = later.find(|it| it.is_callable() && it.name.start > span.start)?;
                Some((Kind::Command, dashed(self.document.slice(function.name))))
            }
            _ => None,
        }
    }
}

/// From the tag of a Go field, such as `yaml:"max_size,omitempty"`.
fn keys_in_tag(tag: &str) -> Vec<(Kind, String)> {
    let key = |entry: &str| {
        let (format, value) = entry.split_once(":\"")?;
        let name = value.split([',', '"']).next().filter(|it| is_name(it))?;
        match format {
            "yaml" | "toml" | "mapstructure" | "koanf" => Some((Kind::Key, name.to_owned())),
            "env" | "envconfig" => Some((Kind::Variable, name.to_owned())),
            _ => None,
        }
    };
    tag.split(' ').filter_map(key).collect()
}

/// The fields of a type that holds settings, and the variants of one that lists subcommands.
fn named_by_members(document: &Document) -> impl Iterator<Item = Named> {
    let model = document.model();
    model.declarations.iter().filter_map(move |member| {
        let scope = Some(&model[member.scope]).filter(|it| it.kind == ScopeKind::Members)?;
        let (owner, name) = (&model[scope.owner?], document.slice(member.name));
        let says =
            |span: Span| texts_in(document, span).any(|it| it == "Subcommand" || it == "Parser");
        let is_settings = || {
            name_parts(document.slice(owner.name)).last().is_some_and(|it| CONFIGURATION.has(it))
        };
        let (kind, name) = match member.kind {
            DeclarationKind::Variant if owner.annotations.iter().any(|it| says(it.span)) => {
                (Kind::Command, dashed(name))
            }
            DeclarationKind::Field if is_distinctive(name) && is_settings() => {
                (Kind::Key, name.to_owned())
            }
            _ => return None,
        };
        Some(Named { kind, name, span: member.name })
    })
}

pub fn is_name(text: &str) -> bool {
    text.len() > 1
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
}

/// Of several words, so that it does not turn up by chance.
pub fn is_distinctive(name: &str) -> bool {
    name_parts(name).len() > 1
}

fn is_variable(text: &str) -> bool {
    text.len() > 2 && text.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}

fn dashed(name: &str) -> String {
    name_parts(name).join("-")
}
