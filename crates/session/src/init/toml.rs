//! Adds a server to Codex's TOML file, and leaves the rest of its text as it is.

use toml::de::DeTable;

use super::{Edited, Flaw};

/// Each of `settings` is a `key = value`.
pub fn add_server(text: &str, settings: &[&str]) -> Edited {
    let document = DeTable::parse(text).map_err(|error| Flaw {
        offset: error.span().map_or(0, |span| span.start),
        why: error.message().to_owned(),
    })?;
    if let Some(servers) = document.get_ref().get("mcp_servers") {
        let offset = servers.span().start;
        let Some(table) = servers.get_ref().as_table() else {
            return Err(Flaw { offset, why: "`mcp_servers` must hold a table".into() });
        };
        if table.contains_key("afterpass") {
            return Ok(None);
        }
        // No header may add to an inline table.
        if let Some(rest) = text[offset..].strip_prefix('{') {
            let (before, settings) = (&text[..offset], settings.join(", "));
            let comma = if table.is_empty() { "" } else { "," };
            return Ok(Some(format!("{before}{{ afterpass = {{ {settings} }}{comma}{rest}")));
        }
    }
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let line_ends = text[text.trim_end().len()..].matches('\n').count();
    let gap = newline.repeat(if text.is_empty() { 0 } else { 2usize.saturating_sub(line_ends) });
    let settings = settings.join(newline);
    Ok(Some(format!("{text}{gap}[mcp_servers.afterpass]{newline}{settings}{newline}")))
}
