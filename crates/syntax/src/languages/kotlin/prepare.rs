//! Rewrites what the grammar misparses, keeping every offset.

use std::borrow::Cow;

use tree_sitter::Node;

use crate::Names;
use crate::languages::java::blank_annotations_before;

const BEFORE_CONSTRUCTOR: Names = Names("@* public internal protected private actual");

pub fn prepare(source: &str) -> Cow<'_, str> {
    // The grammar fails on `@Composable () -> Unit`.
    let mut prepared = blank_annotations_before(" (", source);
    for (at, _) in source.match_indices("constructor") {
        if let Some(gap) = gap_before_primary_constructor(source, at) {
            let joined =
                source[gap.clone()].split_inclusive('\n').map(|line| match is_comment(line) {
                    true => " ".repeat(line.len()),
                    false => line.replace(['\r', '\n'], " "),
                });
            prepared.to_mut().replace_range(gap, &joined.collect::<String>());
        }
    }
    prepared
}

/// With several modifiers, a class whose body could be a lambda's is read as an infix call. This
/// blanks all but the last of them.
pub fn retry(text: &str, root: Node<'_>) -> Option<String> {
    let mut mended: Option<String> = None;
    for child in
        root.named_children(&mut root.walk()).filter(|it| it.kind().ends_with("_expression"))
    {
        let mut start = child.start_byte();
        for line in text[start..]
            .split_inclusive('\n')
            .take_while(|line| !line.starts_with(['}', ' ']))
            .take(8)
        {
            let keyword =
                [" class ", " interface ", " object "].iter().filter_map(|it| line.find(it)).min();
            let modifiers = &line[..keyword.unwrap_or_default()];
            if let Some(end) = modifiers
                .rfind(' ')
                .filter(|_| modifiers.bytes().all(|it| it == b' ' || it.is_ascii_lowercase()))
            {
                mended
                    .get_or_insert_with(|| text.to_owned())
                    .replace_range(start..start + end, &" ".repeat(end));
            }
            start += line.len();
        }
    }
    mended
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with(['/', '*'])
}

/// The line ends between a class's name and a `constructor` on a line of its own.
fn gap_before_primary_constructor(source: &str, keyword: usize) -> Option<std::ops::Range<usize>> {
    let start = source[..keyword].rfind('\n')? + 1;
    if !source[start..keyword].split_whitespace().all(|word| BEFORE_CONSTRUCTOR.has(word)) {
        return None;
    }
    let mut end_of_head = start;
    let head = source[..start].split_inclusive('\n').rev().find(|line| {
        let is_between =
            is_comment(line) || line.trim_start().starts_with('@') && !line.contains("class ");
        end_of_head -= if is_between { line.len() } else { line.len() - line.trim_end().len() };
        !is_between
    })?;
    let is_open = head.trim_end().ends_with(|last: char| last.is_alphanumeric() || last == '>');
    (is_open && head.split_whitespace().any(|word| word == "class") && !head.contains(['(', '/']))
        .then_some(end_of_head..start)
}
