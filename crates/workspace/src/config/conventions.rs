//! The conventions that a team pins, adds or switches off.

use afterpass_protocol::{ConventionKind, Result};

use super::document::Node;
use super::policy::Paths;

#[derive(Debug, Clone, Default)]
pub struct ConventionSettings {
    /// Kinds, and ids of the form `kind:folder`.
    off: Vec<String>,
    pub pins: Vec<Pin>,
    pub layers: Vec<Layer>,
}

#[derive(Debug, Clone)]
pub struct Pin {
    pub kind: ConventionKind,
    pub way: String,
    /// Which siblings it is about.
    pub among: Option<String>,
    pub reason: Option<String>,
    pub line: u32,
    paths: Option<Paths>,
}

#[derive(Debug, Clone)]
pub struct Layer {
    pub reason: Option<String>,
    pub line: u32,
    from: Paths,
    never: Option<Paths>,
    may: Option<Paths>,
}

impl Pin {
    pub fn covers(&self, path: &str) -> bool {
        self.paths.as_ref().is_none_or(|it| it.cover(path))
    }

    pub fn place(&self) -> String {
        self.paths.as_ref().map(Paths::listed).unwrap_or_default()
    }
}

impl Layer {
    /// `None` if it says nothing about that import.
    fn allows(&self, from: &str, to: &str) -> Option<bool> {
        let covers = |paths: &Option<Paths>| paths.as_ref().is_some_and(|it| it.cover(to));
        (self.from.cover(from) && (covers(&self.may) || covers(&self.never)))
            .then(|| covers(&self.may))
    }

    pub fn statement(&self) -> String {
        let part = |verb: &str, paths: &Option<Paths>| {
            paths.as_ref().map(|it| format!("{verb} {}", it.listed()))
        };
        let parts = [part("never imports", &self.never), part("may import", &self.may)];
        format!(
            "{} {}",
            self.from.listed(),
            Vec::from_iter(parts.into_iter().flatten()).join(", but ")
        )
    }
}

impl ConventionSettings {
    /// `path` is that of a file, or of a folder with its `/`.
    pub fn is_off(&self, kind: ConventionKind, path: &str) -> bool {
        let kind = kind.to_string();
        self.off.iter().any(|entry| {
            let (named, folder) = entry.split_once(':').unwrap_or((entry, ""));
            let folder = folder.trim_matches('/');
            named == kind
                && (folder.is_empty()
                    || path.strip_prefix(folder).is_some_and(|it| it.starts_with('/')))
        })
    }

    /// The last rule that speaks of the import, with whether it allows it.
    pub fn layer(&self, from: &str, to: &str) -> Option<(&Layer, bool)> {
        self.layers.iter().rev().find_map(|layer| Some((layer, layer.allows(from, to)?)))
    }

    pub(super) fn read(
        section: Option<Node>,
        pins: Option<Node>,
        layers: Option<Node>,
    ) -> Result<Self> {
        let mut settings = Self::default();
        if let Some(section) = section
            && let [Some(off)] = section.fields(["off"])?
        {
            for (entry, node) in off.strings()? {
                kind(node, entry.split(':').next().unwrap_or_default())?;
                settings.off.push(entry);
            }
        }
        let text = |node: Option<Node>| node.map(|it| it.string()).transpose();
        let paths = |node: Option<Node>| node.map(Paths::read).transpose();
        for table in pins.map(|it| it.tables()).transpose()?.unwrap_or_default() {
            let [Some(named), Some(way), within, among, reason] =
                table.fields(["kind", "use", "paths", "among", "reason"])?
            else {
                return Err(table.error(
                    "a convention needs `kind` and `use`",
                    "Write it like `kind = \"errors\"` and `use = \"ApiError\"`.",
                ));
            };
            let (kind, way, among) = (kind(named, &named.string()?)?, way.string()?, text(among)?);
            if let Some((problem, remedy)) = fault(kind, &way, among.is_some()) {
                return Err(table.error(&problem, remedy));
            }
            settings.pins.push(Pin {
                kind,
                way,
                among,
                reason: text(reason)?,
                line: table.line(),
                paths: paths(within)?,
            });
        }
        for table in layers.map(|it| it.tables()).transpose()?.unwrap_or_default() {
            let [from, never, may, reason] = table.fields(["from", "never", "may", "reason"])?;
            let Some(from) = from.filter(|_| never.is_some() || may.is_some()) else {
                return Err(table.error(
                    "a layer needs `from`, and `never` or `may`",
                    "Write it like `from = [\"api/\"]` and `never = [\"db/\"]`.",
                ));
            };
            let (from, never, may) = (Paths::read(from)?, paths(never)?, paths(may)?);
            settings.layers.push(Layer {
                from,
                never,
                may,
                reason: text(reason)?,
                line: table.line(),
            });
        }
        Ok(settings)
    }

    /// Each with the section that it is about.
    pub(super) fn loosened_since(&self, base: &Self) -> Vec<(&str, String)> {
        let off = self.off.iter().filter(|it| !base.off.contains(it));
        let mut notes = Vec::from_iter(
            off.map(|it| ("conventions", format!("The convention `{it}` is switched off."))),
        );
        let is_kept = |old: &Pin| {
            self.pins.iter().any(|it| {
                (it.kind, &it.way, &it.among, it.place())
                    == (old.kind, &old.way, &old.among, old.place())
            })
        };
        notes.extend(
            base.pins
                .iter()
                .filter(|it| !is_kept(it))
                .map(|it| ("convention", format!("`{}` is no longer pinned as it was.", it.way))),
        );
        let lacks =
            |all: &[Layer], one: &Layer| all.iter().all(|it| it.statement() != one.statement());
        let gone = base.layers.iter().filter(|it| it.never.is_some() && lacks(&self.layers, it));
        notes
            .extend(gone.map(|it| ("layer", format!("The rule that {} is gone.", it.statement()))));
        let allowed = self.layers.iter().filter(|it| it.may.is_some() && lacks(&base.layers, it));
        notes.extend(allowed.map(|it| ("layer", format!("Now {}.", it.statement()))));
        notes
    }
}

fn kind(node: Node, word: &str) -> Result<ConventionKind> {
    let names = Vec::from_iter(ConventionKind::ALL.iter().map(ToString::to_string));
    let place = names.iter().position(|it| it == word);
    let unknown = || {
        node.unknown("kind of convention", word, &Vec::from_iter(names.iter().map(String::as_str)))
    };
    place.map(|it| ConventionKind::ALL[it]).ok_or_else(unknown)
}

fn fault(kind: ConventionKind, way: &str, has_among: bool) -> Option<(String, &'static str)> {
    use ConventionKind::*;
    let wrong = |remedy| Some((format!("`{kind}` cannot be pinned to `{way}`"), remedy));
    match kind {
        Prefixes | Receivers | Layers | Cycles | Constants | Competing | Registration
        | Construction | Utilities | Helpers => Some((
            format!("`{kind}` cannot be pinned"),
            "Only switch it off; for layers, write a [[layer]].",
        )),
        Siblings if !has_among => Some((
            "siblings need `among`".into(),
            "Add `among = \"route\"`, or a suffix such as `\"*Controller\"`.",
        )),
        FunctionNames | TypeNames | FileNames
            if !["snake_case", "kebab-case", "camelCase", "PascalCase"].contains(&way) =>
        {
            wrong("Use snake_case, kebab-case, camelCase or PascalCase.")
        }
        Injection if !matches!(way, "field" | "constructor") => wrong("Use field or constructor."),
        Causes if way != "kept" => wrong("Use kept."),
        Translation if way != "translated" => wrong("Use translated."),
        TestNames if !way.contains('*') => wrong("Use a pattern such as `test_*` or `*.spec`."),
        _ if way.trim().is_empty() => wrong("Name what to use, as `afterpass conventions` does."),
        _ => None,
    }
}
