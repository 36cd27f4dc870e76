//! Reads the linguist marks of `.gitattributes` from a snapshot, which need not be checked out.

use std::collections::{HashMap, HashSet};

use afterpass_protocol::Result;
use globset::{GlobBuilder, GlobMatcher};

use crate::Snapshot;
use crate::disk::folders_of;

const MARKS: [&str; 2] = ["linguist-generated", "linguist-vendored"];

/// What a line says about each mark, if anything.
type Marks = [Option<bool>; MARKS.len()];

pub(super) fn marked_generated(snapshot: &Snapshot, paths: &[&str]) -> Result<HashSet<String>> {
    let mut lines_by_folder = HashMap::new();
    let mut marked = HashSet::new();
    for &path in paths {
        let mut marks = Marks::default();
        // Deeper files and later lines win.
        for start in std::iter::once(0).chain(folders_of(path).map(|folder| folder.len() + 1)) {
            let (folder, rest) = path.split_at(start);
            if !lines_by_folder.contains_key(folder) {
                let text = super::text_of(snapshot, &format!("{folder}.gitattributes"))?;
                let text = text.unwrap_or_default();
                let lines: Vec<_> = text.as_str().lines().filter_map(parse_line).collect();
                lines_by_folder.insert(folder, lines);
            }
            for (_, said) in lines_by_folder[folder].iter().filter(|line| line.0.is_match(rest)) {
                marks = std::array::from_fn(|mark| said[mark].or(marks[mark]));
            }
        }
        if marks.contains(&Some(true)) {
            marked.insert(path.to_owned());
        }
    }
    Ok(marked)
}

fn parse_line(line: &str) -> Option<(GlobMatcher, Marks)> {
    let line = Some(line.trim()).filter(|line| !line.starts_with(['#', '!']))?;
    let (pattern, attributes) = match line.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None => line.split_once([' ', '\t'])?,
    };
    let mut marks = Marks::default();
    for attribute in attributes.split_ascii_whitespace() {
        let (name, value) = attribute.split_once('=').unwrap_or((attribute, "true"));
        let bare = name.trim_start_matches(['-', '!']);
        if let Some(mark) = MARKS.iter().position(|&mark| mark == bare) {
            marks[mark] = Some(name == bare && value != "false");
        }
    }
    if marks == Marks::default() {
        return None;
    }
    let anywhere = if pattern.contains('/') { "" } else { "**/" };
    // Braces are plain characters to git.
    let pattern = pattern.trim_start_matches('/').replace('{', "[{]").replace('}', "[}]");
    let glob = GlobBuilder::new(&format!("{anywhere}{pattern}")).literal_separator(true).build();
    Some((glob.ok()?.compile_matcher(), marks))
}
