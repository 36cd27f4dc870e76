//! Reads each format into one flat list of settings with their lines. The readers take whatever
//! they can from a half-typed file, and never fail.

use afterpass_index::{Document, paths};
use afterpass_syntax::Names;
use quick_xml::events::Event;

use super::{Setting, bracketed};

const SCRIPTS: Names = Names(
    "Makefile makefile GNUmakefile *.mk justfile Justfile *.sh *.bash *.ps1 *.bat *.cmd \
     Jenkinsfile noxfile.py maven.config",
);
const BRACKETED: Names = Names(
    "package.json tsconfig* jsconfig.json deno.json* biome.json* pyrightconfig.json .nycrc* .c8rc* \
     .mocharc* .eslintrc* jest.* vitest.* vite.config.* playwright.config.* cypress.config.* \
     karma.conf.* eslint.config.* next.config.* nyc.config.* *.gradle *.gradle.kts conftest.py",
);
const INI: Names = Names("*.ini *.cfg .coveragerc .flake8 .pylintrc pylintrc gradle.properties");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Script,
    Yaml,
    Toml,
    Ini,
    Xml,
    /// JSON, and settings that are written as code.
    Bracketed,
}

impl Format {
    pub fn of(document: &Document) -> Option<Self> {
        let name = paths::file_name(&document.path);
        let formats = [
            (Names("*.yml *.yaml"), Self::Yaml),
            (Names("*.toml"), Self::Toml),
            (Names("pom.xml testng.xml"), Self::Xml),
            (SCRIPTS, Self::Script),
            (BRACKETED, Self::Bracketed),
            (INI, Self::Ini),
        ];
        let is_shell = !name.contains('.')
            && Names("#!/bin/*  #!/usr/bin/env*").has(document.text.line(1))
            && document.text.line(1).contains("sh");
        let by_name = formats.into_iter().find(|(names, _)| names.has(name));
        by_name.map(|(_, format)| format).or(is_shell.then_some(Self::Script))
    }

    pub fn read(self, text: &str) -> Vec<Setting> {
        match self {
            Self::Script => variables(text),
            Self::Yaml => yaml(text),
            Self::Ini => ini(text),
            Self::Xml => xml(text),
            Self::Toml | Self::Bracketed => bracketed::read(text, self == Self::Toml, &[], 1),
        }
    }
}

fn numbered(text: &str) -> impl Iterator<Item = (&str, u32)> {
    text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty())
}

fn without_comment(line: &str) -> &str {
    let mut quote = None;
    for (at, character) in line.char_indices() {
        match (quote, character) {
            (None, '#') if at == 0 || line[..at].ends_with([' ', '\t']) => {
                return line[..at].trim_end();
            }
            (None, '"' | '\'') if line[at + 1..].contains(character) => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            _ => {}
        }
    }
    line.trim_end()
}

fn unquoted(value: &str) -> &str {
    let inner = |quote| {
        value.strip_prefix(quote)?.strip_suffix(quote).filter(|it: &&str| !it.contains(quote))
    };
    inner('"').or(inner('\'')).unwrap_or(value)
}

/// `NAME = value`, as a Makefile or a shell sets it.
fn variables(text: &str) -> Vec<Setting> {
    let variable = |(line, number)| {
        let (name, value) =
            without_comment(line).trim().trim_start_matches("export ").split_once('=')?;
        let name = name.trim_end_matches([':', '?', '+', ' ', '\t']);
        let is_name = name.chars().all(|c| c.is_alphanumeric() || c == '_');
        is_name.then(|| Setting::new(&[name.to_owned()], unquoted(value.trim()), number))
    };
    numbered(text).filter_map(variable).collect()
}

fn ini(text: &str) -> Vec<Setting> {
    let (mut settings, mut section, mut key) = (Vec::new(), Vec::new(), None::<(String, usize)>);
    for (line, number) in numbered(text) {
        let content = without_comment(line).trim();
        let indentation = line.len() - line.trim_start().len();
        let is_continued = key.as_ref().is_some_and(|(_, of_key)| indentation > *of_key);
        let mut value = content;
        if content.is_empty() || content.starts_with(';') {
            continue;
        } else if let Some(name) = content.strip_prefix('[').filter(|_| !is_continued) {
            section = name.trim_end_matches(']').split([':', '.']).map(str::to_owned).collect();
            key = None;
            continue;
        } else if let Some((name, rest)) = content.split_once(['=', ':']).filter(|_| !is_continued)
        {
            (key, value) = (Some((name.trim().to_owned(), indentation)), rest.trim());
        }
        if let Some((key, _)) = key.as_ref().filter(|_| !value.is_empty()) {
            settings.push(Setting::new(
                &[&section[..], std::slice::from_ref(key)].concat(),
                value,
                number,
            ));
        }
    }
    settings
}

fn yaml(text: &str) -> Vec<Setting> {
    /// A key, or with none an item of a list.
    struct Open {
        indentation: usize,
        key: Option<String>,
        line: u32,
    }
    let (mut settings, mut open) = (Vec::<Setting>::new(), Vec::<Open>::new());
    // The indentation of the key whose text goes on, and whether its lines are joined.
    let mut scalar: Option<(usize, bool)> = None;
    for (line, number) in numbered(text) {
        let mut content = without_comment(line).trim_start();
        let mut indentation = line.len() - line.trim_start().len();
        if content.is_empty() {
            continue;
        }
        scalar.take_if(|(of_key, _)| indentation <= *of_key);
        if let Some((_, true)) = scalar
            && let Some(last) =
                settings.last_mut().filter(|it| open.last().is_some_and(|key| it.line >= key.line))
        {
            last.value = format!("{} {content}", last.value);
            continue;
        }
        let mut own_key = 0;
        if scalar.is_none() {
            let is_item = content.starts_with("- ") || content == "-";
            // The items of a list may stand as far left as its key.
            while open
                .pop_if(|it| {
                    it.indentation > indentation
                        || it.indentation == indentation && !(is_item && it.key.is_some())
                })
                .is_some()
            {}
            if is_item {
                open.push(Open { indentation, key: None, line: number });
                let rest = content[1..].trim_start();
                (indentation, content) = (indentation + content.len() - rest.len(), rest);
            }
            let split = content
                .split_once(": ")
                .or(content.split_once(":\t"))
                .or(content.strip_suffix(':').map(|key| (key, "")));
            if let Some((key, value)) =
                split.filter(|(key, _)| !key.trim().contains([' ', '{', '[']))
            {
                open.push(Open { indentation, key: Some(key.trim().to_owned()), line: number });
                (content, own_key) = (value.trim(), 1);
            }
            let of_key = open.last().map_or(0, |it| it.indentation);
            if Names("| |- |+ > >- >+").has(content) {
                scalar = Some((of_key, content.starts_with('>')));
                continue;
            }
        } else {
            own_key = usize::from(open.last().is_some_and(|it| it.key.is_some()));
        }
        let path: Vec<String> = open.iter().filter_map(|it| it.key.clone()).collect();
        let blocks: Vec<u32> = open[..open.len() - own_key].iter().map(|it| it.line).collect();
        let found = match content {
            "" => Vec::new(),
            _ if scalar.is_none() && content.starts_with(['[', '{']) => {
                bracketed::read(content, false, &path, number)
            }
            _ => vec![Setting::new(&path, unquoted(content), number)],
        };
        settings.extend(found.into_iter().map(|it| Setting { blocks: blocks.clone(), ..it }));
    }
    settings
}

fn xml(text: &str) -> Vec<Setting> {
    let (mut settings, mut path) = (Vec::new(), Vec::<String>::new());
    let mut reader = quick_xml::Reader::from_str(text);
    let (mut start, mut line) = (0, 1);
    while let Ok(event) = reader.read_event() {
        let end = reader.buffer_position() as usize;
        let source = text.get(start..end).unwrap_or_default();
        let tag = || {
            source
                .trim_start_matches('<')
                .split(|c: char| c.is_whitespace() || "/>".contains(c))
                .next()
                .unwrap_or_default()
                .to_owned()
        };
        match event {
            Event::Eof => break,
            Event::Start(_) => path.push(tag()),
            Event::End(_) => drop(path.pop()),
            // As in TestNG's `<exclude name="slow"/>`.
            Event::Empty(_) => settings.extend(
                source
                    .split('"')
                    .nth(1)
                    .map(|value| Setting::new(&[&path[..], &[tag()]].concat(), value, line)),
            ),
            Event::Text(_) if !source.trim().is_empty() => {
                let lead = source[..source.len() - source.trim_start().len()].matches('\n').count();
                settings.push(Setting::new(&path, source, line + lead as u32));
                // A plugin's settings are known by its name.
                if let [.., plugin, key] = &mut path[..]
                    && plugin == "plugin"
                    && key == "artifactId"
                {
                    *plugin = source.trim().to_owned();
                }
            }
            _ => {}
        }
        (start, line) = (end, line + source.matches('\n').count() as u32);
    }
    settings
}
