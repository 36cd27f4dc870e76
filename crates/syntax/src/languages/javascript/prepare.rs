//! Rewrites the TypeScript that the grammar misparses, keeping every offset.

use std::borrow::Cow;

pub fn prepare(source: &str) -> Cow<'_, str> {
    let mut prepared = Cow::Borrowed(source);
    for (at, _) in source.match_indices("export type *") {
        prepared.to_mut().replace_range(at..at + "export type".len(), "export     ");
    }
    // Without a semicolon, a generic call signature is read as the arguments of the type before it.
    let (mut offset, mut follows_type) = (0, false);
    for line in source.split_inclusive('\n') {
        let code = line.trim_ascii();
        let starts_signature =
            code.strip_prefix('<').is_some_and(|rest| !rest.starts_with([' ', '=', '<', '/']));
        if starts_signature && follows_type && line.starts_with([' ', '\t']) {
            prepared.to_mut().replace_range(offset..offset + 1, ";");
        }
        if !code.is_empty() && !code.starts_with(['/', '*']) {
            follows_type = code
                .ends_with(|last: char| last.is_alphanumeric() || "]>}".contains(last))
                && !code.ends_with("=>");
        }
        offset += line.len();
    }
    prepared
}
