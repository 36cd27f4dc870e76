//! Where the language server puts definitions: from a file if it was asked before.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use afterpass_index::{Document, Index};
use afterpass_syntax::{DeclarationKind, Span, hash_text};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::Options;
use super::server::Server;
use crate::Result;

const MAX_IMPORT_CHAIN: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Definition {
    /// A path, and the offsets of a start and an end.
    Inside(String, u32, u32),
    /// The URI of anything but the project's handwritten source.
    Outside(String),
}

#[derive(Default, Serialize, Deserialize)]
struct Saved {
    /// A checksum of the text that the answers are about.
    sources: u32,
    /// By `PATH:OFFSET`.
    answers: BTreeMap<String, Vec<Definition>>,
}

pub struct Answers<'a> {
    options: &'a Options,
    root: &'a Path,
    index: &'a Index<'a>,
    saved: Saved,
    server: Option<Server>,
}

impl<'a> Answers<'a> {
    pub fn load(
        options: &'a Options,
        root: &'a Path,
        index: &'a Index<'a>,
        documents: &[Arc<Document>],
    ) -> Result<Self> {
        let sources = documents.iter().fold(0, |sum, it| sum ^ hash_text(it.text.as_str()));
        let mut saved = Saved { sources, ..Saved::default() };
        if let Some(file) = options.answers.as_ref().filter(|file| file.exists()) {
            let earlier = serde_json::from_slice(&fs::read(file)?).ok();
            saved = earlier.filter(|it: &Saved| it.sources == sources).ok_or_else(|| {
                format!("{} holds no answers about these sources; name another", file.display())
            })?;
        }
        Ok(Self { options, root, index, saved, server: None })
    }

    pub fn save(&self) -> Result {
        if let (Some(file), Some(_)) = (&self.options.answers, &self.server) {
            fs::write(file, serde_json::to_vec(&self.saved)?)?;
        }
        Ok(())
    }

    /// Where the server stops at an import, it is asked again there. An import that leads nowhere
    /// is of a library that is not installed.
    pub fn definitions(&mut self, document: &Document, offset: u32) -> Result<Vec<Definition>> {
        let mut found = self.ask(document, offset)?;
        for _ in 0..MAX_IMPORT_CHAIN {
            let mut further = Vec::new();
            for definition in &found {
                let Some((importer, offset)) = self.as_import(definition) else {
                    further.push(definition.clone());
                    continue;
                };
                let mut targets = self.ask(&importer, offset)?;
                targets.retain(|target| target != definition);
                if targets.is_empty() {
                    targets.push(Definition::Outside(format!("an import in {}", importer.path)));
                }
                further.extend(targets);
            }
            if further == found {
                break;
            }
            found = further;
        }
        Ok(found)
    }

    fn as_import(&self, definition: &Definition) -> Option<(Arc<Document>, u32)> {
        let Definition::Inside(path, start, end) = definition else { return None };
        let (document, span) = (self.index.document(path)?, Span { start: *start, end: *end });
        let mut declarations = document.model().declarations.iter();
        let is_import = start < end
            && (document.facts.imports.iter().any(|it| it.statement.span.contains(span))
                || declarations.any(|it| it.kind == DeclarationKind::Import && it.name == span));
        // Its last character, since an import's path may start with a quote or a qualifier.
        let is_name = |character: char| character.is_alphanumeric() || character == '_';
        let last = document.slice(span).rfind(is_name).filter(|_| is_import)?;
        Some((document, start + last as u32))
    }

    fn ask(&mut self, document: &Document, offset: u32) -> Result<Vec<Definition>> {
        let key = format!("{}:{offset}", document.path);
        if let Some(known) = self.saved.answers.get(&key) {
            return Ok(known.clone());
        }
        let Options { server: command, initialization, .. } = self.options;
        let server = match &mut self.server {
            Some(server) => server,
            none => none.insert(Server::start(command, self.root, initialization)?),
        };
        let locations = server.definitions(document, offset)?;
        let read = |(uri, range): (Url, Value)| {
            self.inside(&uri, &range).unwrap_or_else(|| Definition::Outside(uri.into()))
        };
        let definitions: Vec<Definition> = locations.into_iter().map(read).collect();
        self.saved.answers.insert(key, definitions.clone());
        Ok(definitions)
    }

    fn inside(&self, uri: &Url, range: &Value) -> Option<Definition> {
        let file = uri.to_file_path().ok().filter(|_| uri.scheme() == "file")?;
        let document = self.index.document(file.strip_prefix(self.root).ok()?.to_str()?)?;
        let offset = |position: &Value| {
            let line = position["line"].as_u64()? as u32 + 1;
            let units = document.text.line(line).encode_utf16();
            let before: Vec<u16> = units.take(position["character"].as_u64()? as usize).collect();
            Some((document.text.line_start(line) + String::from_utf16_lossy(&before).len()) as u32)
        };
        let (start, end) = (offset(&range["start"])?, offset(&range["end"])?);
        Some(Definition::Inside(document.path.clone(), start, end))
    }
}
