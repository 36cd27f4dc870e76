//! The text of `refs` and `rename`.

use afterpass_protocol::{
    CallingSymbol, Certainty, Excerpt, References, Renamed, Settlement, Symbol,
};

use super::escape::{plain, plain_lines};
use super::{Palette, count};

const LISTED_MENTIONS: usize = 20;

fn place(excerpt: &Excerpt) -> String {
    format!("{}:{}:{}", excerpt.file, excerpt.line, excerpt.column)
}

fn located(symbol: &Symbol) -> String {
    format!("{}:{}:{}  {}", symbol.file, symbol.line, symbol.column, symbol.qualified_name())
}

fn quoted(excerpt: &Excerpt) -> String {
    format!("{}  {}", place(excerpt), excerpt.text)
}

fn by(source: &Option<String>) -> String {
    source.iter().map(|server| format!(" (by {server})")).collect()
}

/// Those that are uses of the symbol, or those that are not.
fn settled(all: &[Settlement], are_uses: bool) -> impl Iterator<Item = String> {
    all.iter().filter(move |it| it.is_use == are_uses).map(|it| {
        let own = |it: &Symbol| format!("{} at {}:{}", it.qualified_name(), it.file, it.line);
        let meant = it.means.as_ref().map_or("a library's".to_owned(), own);
        format!("{}  {meant} (by {})  {}", place(&it.excerpt), it.source, it.excerpt.text)
    })
}

/// Empty without lines.
fn section(title: &str, lines: impl IntoIterator<Item = String>, palette: Palette) -> String {
    let lines: String = lines.into_iter().map(|line| format!("  {}\n", plain(&line))).collect();
    if lines.is_empty() { lines } else { format!("\n{}\n{lines}", palette.strong(plain(title))) }
}

pub fn references(found: &References, palette: Palette) -> String {
    let doubtful = [Certainty::Ambiguous, Certainty::Unknown].into_iter().filter_map(|certainty| {
        let number = found.references.iter().filter(|it| it.certainty == certainty).count();
        (number > 0).then(|| format!(", {number} of them {certainty}"))
    });
    let heading = format!(
        "{} {}: {}{}\n",
        found.symbol.kind,
        palette.strong(plain(&found.symbol.qualified_name())),
        count(found.references.len(), "reference"),
        String::from_iter(doubtful),
    );
    let references = found.references.iter().map(|it| {
        let (place, by) = (place(&it.excerpt), by(&it.source));
        format!("{place}  {} {}{by}  {}", it.certainty, it.kind, it.excerpt.text)
    });
    let callers =
        found.callers.iter().map(|CallingSymbol { symbol, certainty, through, source }| {
            let doubt = (*certainty != Certainty::Resolved).then(|| format!(" ({certainty})"));
            let through = through.as_ref().map(|member| format!(" (through {member})"));
            [located(symbol)].into_iter().chain(doubt).chain(through).chain([by(source)]).collect()
        });
    let implementations =
        found.implementations.iter().map(|it| located(&it.symbol) + &by(&it.source));
    [
        heading,
        section("Definition", found.definitions.iter().map(quoted), palette),
        section("References", references, palette),
        section("Callers", callers, palette),
        section("Implementations", implementations, palette),
        section("Implements or overrides", found.overrides.iter().map(located), palette),
        section("Same name, other symbol", settled(&found.settled, false), palette),
        section("Not checked", found.not_verified.iter().cloned(), palette),
    ]
    .concat()
}

pub fn renamed(renamed: &Renamed, palette: Palette) -> String {
    let is_dry_run = renamed.written.is_empty();
    let by_file = Vec::from_iter(renamed.edits.chunk_by(|one, other| one.file == other.file));
    let mut text = format!(
        "{} {}: {} in {}\n",
        palette.good(if is_dry_run { "Would rename" } else { "Renamed" }),
        plain(&format!("{} to {}", renamed.symbol.qualified_name(), renamed.new_name)),
        count(renamed.edits.len(), "place"),
        count(by_file.len(), "file"),
    );
    for edits in by_file {
        let file = &edits[0].file;
        let moved = renamed.moved.get(file).map(|new| format!(" -> {new}")).unwrap_or_default();
        text += &format!("  {}\n", plain(&format!("{file}{moved} ({})", edits.len())));
    }
    text += &section("With it", renamed.renamed.iter().skip(1).map(located), palette);
    text += &section("Renamed on a server's word", settled(&renamed.settled, true), palette);
    text += &section("Same name, other symbol", settled(&renamed.settled, false), palette);
    let hidden = renamed.mentions.len().saturating_sub(LISTED_MENTIONS);
    let more = (hidden > 0).then(|| format!("and {hidden} more; listed with `--format json`"));
    let mentions = renamed.mentions.iter().take(LISTED_MENTIONS).map(quoted).chain(more);
    let title = format!("Text that says {}, left as it is", renamed.symbol.name);
    text += &section(&title, mentions, palette);
    if is_dry_run {
        text += "\n";
        text.extend(plain_lines(&renamed.patch).lines().map(|it| palette.patch_line(it) + "\n"));
    }
    text
}
