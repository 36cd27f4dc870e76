//! Asks servers where a name is defined, and what implements it.

use std::collections::BTreeMap;
use std::path::Path;

use afterpass_index::{Adviser, Location, Opinion, Question, Spot};
use afterpass_protocol::Result;
use afterpass_workspace::Snapshot;
use serde_json::{Value, json};

use super::LanguageServers;
use super::catalog::Kind;
use super::connection::{Answer, Fault, list, text};
use super::server::{Server, path_of};
use crate::locations::is_installed;

impl Adviser for LanguageServers<'_> {
    fn ask(
        &mut self,
        snapshot: &Snapshot,
        question: Question,
        spots: &[Spot],
        notes: &mut Vec<String>,
    ) -> Result<BTreeMap<Spot, Opinion>> {
        let files = || spots.iter().map(|spot| &*spot.file);
        let posts = self.posts(snapshot, files());
        let is_served =
            |file: &&str| posts.iter().any(|(_, files)| files.iter().any(|it| it == file));
        let absent = files().filter(|file| !is_served(file)).filter_map(Kind::of);
        notes.extend(absent.filter(|kind| self.settings.allows(kind.name)).map(|kind| {
            format!("`{}` could tell more, and is not installed: {}", kind.name, kind.install)
        }));

        let mut opinions = BTreeMap::new();
        for (post, files) in &posts {
            let spots = spots.iter().filter(|spot| files.contains(&spot.file));
            let answers = self.on_site(post, snapshot, Path::new(""), |execution, pool| {
                let origin = execution.site.origin;
                pool.consult(post, execution, &mut |_| {}, |server| {
                    let each =
                        spots.map(|it| Ok((it.clone(), server.locate(question, it, origin)?)));
                    each.collect::<Answer<Vec<_>>>()
                })
            })?;
            let source = post.kind.name;
            match answers {
                Ok(answers) => opinions.extend(
                    answers.into_iter().map(|(spot, places)| (spot, Opinion { source, places })),
                ),
                Err(why) => notes.push(format!("`{source}` gave no answer: {why}")),
            }
        }
        Ok(opinions)
    }
}

impl Server {
    fn locate(
        &mut self,
        question: Question,
        spot: &Spot,
        checkout: Option<&Path>,
    ) -> Answer<Vec<Location>> {
        let method = match question {
            Question::Definition => "textDocument/definition",
            Question::Implementations => "textDocument/implementation",
        };
        self.open(&spot.file);
        let text = self.text(&spot.file);
        let before = text.line(spot.line).chars().take(spot.column as usize - 1);
        let character: usize = before.map(char::len_utf16).sum();
        let position = json!({"line": spot.line - 1, "character": character});
        let params = json!({"textDocument": {"uri": self.uri(&spot.file)}, "position": position});
        let found = match self.connection.request(method, &params) {
            // That is how some say that they do not know.
            Err(Fault::Refused(_)) => Value::Null,
            other => other?,
        };
        let all = if found.is_object() { std::slice::from_ref(&found) } else { list(&found) };
        let places = all.iter().map(|it| self.location(it, checkout).unwrap_or(Location::Unclear));
        Ok(places.filter(|it| !self.is_nameless(it)).collect())
    }

    /// For a call of a property, tsserver also gives the call signature of that property's type.
    fn is_nameless(&self, place: &Location) -> bool {
        let Location::Project(Spot { file, line, column }) = place else { return false };
        matches!(self.text(file).line(*line).chars().nth(*column as usize - 1), Some('(' | '<'))
    }

    fn location(&self, found: &Value, checkout: Option<&Path>) -> Option<Location> {
        let uri = text(found.get("targetUri").or(found.get("uri"))?);
        let start = &found.get("targetSelectionRange").or(found.get("range"))?["start"];
        // A class in a JAR has a scheme of the server's own.
        let Some(path) = path_of(uri) else { return Some(Location::Library(uri.to_owned())) };
        let mut roots = [&*self.root].into_iter().chain(checkout);
        let Some(file) = roots.find_map(|root| path.strip_prefix(root).ok()?.to_str()) else {
            return Some(Location::Library(path.to_str()?.to_owned()));
        };
        if self.snapshot.get(file).is_none() {
            // Anything else was generated, perhaps from the very symbol.
            return is_installed(file).then(|| Location::Library(file.to_owned()));
        }
        // An editable install leads to the checkout, which a draft may have left behind.
        if !path.starts_with(&self.root)
            && std::fs::read(&path).ok()? != self.snapshot.read(file).ok()?
        {
            return None;
        }
        let line = u32::try_from(start["line"].as_u64()?).ok()?.checked_add(1)?;
        let (text, mut left) = (self.text(file), start["character"].as_i64()?);
        let letters = (line <= text.line_count()).then(|| text.line(line).chars())?;
        let before = letters.take_while(|letter| {
            left -= letter.len_utf16() as i64;
            left >= 0
        });
        let column = before.count() as u32 + 1;
        Some(Location::Project(Spot { file: file.to_owned(), line, column }))
    }
}
