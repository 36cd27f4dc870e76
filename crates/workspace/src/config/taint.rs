//! `[[source]]`, `[[sink]]`, `[[sanitiser]]` and `[[guard]]`: what the taint analysis knows.

use afterpass_protocol::Result;

use super::document::Node;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Danger {
    Sql,
    Path,
    Command,
    Deserialisation,
    Code,
    Url,
    Html,
    Access,
}

const DANGERS: [(&str, Danger); 8] = [
    ("sql", Danger::Sql),
    ("path", Danger::Path),
    ("command", Danger::Command),
    ("deserialisation", Danger::Deserialisation),
    ("code", Danger::Code),
    ("url", Danger::Url),
    ("html", Danger::Html),
    ("access", Danger::Access),
];

/// What else must hold for a call to be a sink.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum When {
    #[default]
    Always,
    /// The value itself is untrusted, and not only something in it.
    Text,
    /// It was put into a string.
    Built,
    /// It was put into a string that reads like SQL.
    Query,
    /// It was put into a string that has tags.
    Markup,
    /// It is the program, or the program is a shell.
    Shell,
}

const WHENS: [(&str, When); 6] = [
    ("always", When::Always),
    ("text", When::Text),
    ("built", When::Built),
    ("query", When::Query),
    ("markup", When::Markup),
    ("shell", When::Shell),
];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TaintEntry {
    /// Dotted names, of which the end counts.
    pub patterns: Vec<String>,
    /// Empty for all.
    pub dangers: Vec<Danger>,
    /// Positions from 0, names, `receiver` or `all`.
    pub arguments: Vec<String>,
    pub when: When,
    /// Words in the call that make it harmless.
    pub unless: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TaintSettings {
    pub sources: Vec<TaintEntry>,
    pub sinks: Vec<TaintEntry>,
    pub sanitisers: Vec<TaintEntry>,
    pub guards: Vec<TaintEntry>,
}

impl TaintSettings {
    pub(super) fn read([sources, sinks, sanitisers, guards]: [Option<Node>; 4]) -> Result<Self> {
        let all = |list: Option<Node>, read: fn(Node) -> Result<TaintEntry>| {
            let tables = list.map(|it| it.tables()).transpose()?.unwrap_or_default();
            tables.into_iter().map(read).collect::<Result<Vec<_>>>()
        };
        Ok(Self {
            sources: all(sources, source)?,
            sinks: all(sinks, sink)?,
            sanitisers: all(sanitisers, remedy)?,
            guards: all(guards, remedy)?,
        })
    }

    /// Each with the section that it is about.
    pub(super) fn loosened_since(&self, base: &Self) -> Vec<(&str, String)> {
        let differences = [
            ("source", &base.sources, &self.sources, "is no longer a source as it was"),
            ("sink", &base.sinks, &self.sinks, "is no longer a sink as it was"),
            ("sanitiser", &self.sanitisers, &base.sanitisers, "now counts as a sanitiser"),
            ("guard", &self.guards, &base.guards, "now counts as a guard"),
        ];
        let mut notes = Vec::new();
        for (section, these, those, words) in differences {
            let alone = |entry: &TaintEntry| TaintEntry { patterns: Vec::new(), ..entry.clone() };
            for (entry, pattern) in
                these.iter().flat_map(|it| it.patterns.iter().map(move |pattern| (it, pattern)))
            {
                if !those
                    .iter()
                    .any(|it| it.patterns.contains(pattern) && alone(it) == alone(entry))
                {
                    notes.push((section, format!("`{pattern}` {words}.")));
                }
            }
        }
        notes
    }
}

fn source(table: Node) -> Result<TaintEntry> {
    let [patterns, arguments] = table.fields(["match", "arguments"])?;
    Ok(TaintEntry { arguments: positions(arguments)?, ..entry(table, patterns)? })
}

fn sink(table: Node) -> Result<TaintEntry> {
    let [patterns, kind, arguments, when, unless] =
        table.fields(["match", "kind", "arguments", "when", "unless"])?;
    let kind = kind
        .ok_or_else(|| table.error("a sink needs a `kind`", "Add one such as `kind = \"sql\"`."))?;
    let arguments = Some(positions(arguments)?).filter(|it| !it.is_empty());
    Ok(TaintEntry {
        dangers: vec![word(kind, &kind.string()?, &DANGERS)?],
        arguments: arguments.unwrap_or_else(|| vec!["0".to_owned()]),
        when: when.map(|it| word(it, &it.string()?, &WHENS)).transpose()?.unwrap_or_default(),
        unless: super::runs::read_list(unless)?,
        ..entry(table, patterns)?
    })
}

fn remedy(table: Node) -> Result<TaintEntry> {
    let [patterns, kinds] = table.fields(["match", "kinds"])?;
    let kinds = kinds.map(|it| it.strings()).transpose()?.unwrap_or_default();
    let dangers =
        kinds.iter().map(|(name, node)| word(*node, name, &DANGERS)).collect::<Result<_>>()?;
    Ok(TaintEntry { dangers, ..entry(table, patterns)? })
}

fn entry(table: Node, patterns: Option<Node>) -> Result<TaintEntry> {
    const EXAMPLE: &str = "Write names without arguments, and with `*` only at the ends of a word, like `match = [\"db.run_query\"]`.";
    let patterns = patterns.map(|it| it.strings()).transpose()?.filter(|it| !it.is_empty());
    let patterns =
        patterns.ok_or_else(|| table.error(&format!("a {} needs `match`", table.key), EXAMPLE))?;
    let checked = patterns.into_iter().map(|(written, node)| {
        let pattern = written.trim().trim_end_matches("()").replace("::", ".");
        let is_word = |word: &str| {
            !word.is_empty()
                && word
                    .trim_matches('*')
                    .chars()
                    .all(|it| it.is_alphanumeric() || "_$".contains(it))
        };
        let names = pattern.trim_start_matches(['^', '@', ':']).trim_end_matches('=');
        match names.split(['.', '|']).all(is_word) && names.contains(char::is_alphanumeric) {
            true => Ok(pattern),
            false => Err(node.error(&format!("`{written}` is not a dotted name"), EXAMPLE)),
        }
    });
    Ok(TaintEntry { patterns: checked.collect::<Result<_>>()?, ..TaintEntry::default() })
}

fn positions(list: Option<Node>) -> Result<Vec<String>> {
    let Some(list) = list else { return Ok(Vec::new()) };
    let items = list.items(|it| it.is_str() || it.is_integer());
    let items = items.ok_or_else(|| {
        list.mismatch("a list of positions and names", "`arguments = [0, \"sql\"]`")
    })?;
    items.iter().map(|it| it.string().or_else(|_| it.position().map(|it| it.to_string()))).collect()
}

fn word<T: Copy>(node: Node, typed: &str, known: &[(&str, T)]) -> Result<T> {
    let spelt = typed.trim().to_lowercase().replace("lization", "lisation");
    let found = known.iter().find(|it| it.0 == spelt).map(|it| it.1);
    found.ok_or_else(|| node.unknown(node.key, typed, &Vec::from_iter(known.iter().map(|it| it.0))))
}
