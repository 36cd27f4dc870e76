//! The ways in which a file might name a function of another, with the import that each needs.
//!
//! They are only proposals: the resolver has the last word.

use afterpass_index::{Document, Index, Symbol, paths};
use afterpass_syntax::{Family, Import, Modifiers, Span};

pub struct Spelling {
    /// What a call starts with.
    pub callee: String,
    /// Text to put at an offset, which binds the first name of `callee`.
    pub import: Option<(u32, String)>,
}

/// Those that need no import come first.
pub fn spellings(index: &Index<'_>, from: &Document, target: &Symbol) -> Vec<Spelling> {
    let (family, home) = (target.family(), &target.document);
    let separator = if family == Family::Rust { "::" } else { "." };
    let is_static_member = target.is_member() && !target.needs_instance();
    let path = match is_static_member {
        true => target.qualified_name().replace('.', separator),
        false => target.name().to_owned(),
    };
    let first = path.split(separator).next().unwrap_or(&path);

    let mut callees = vec![target.name().to_owned(), path.clone()];
    for import in &from.facts.imports {
        let Some(binding) = &import.binding else { continue };
        let imported = import.member.as_deref().unwrap_or(paths::last_segment(&import.module));
        if imported == first || imported == "default" && target.is(Modifiers::DEFAULT_EXPORT) {
            callees.push(path.replacen(first, binding, 1));
        }
        if imported == paths::module_name(&home.path)
            || family == Family::Go && Some(binding) == home.facts.package.as_ref()
        {
            callees.push(format!("{binding}{separator}{path}"));
        }
    }
    callees.dedup();
    let mut spellings: Vec<Spelling> =
        callees.into_iter().map(|callee| Spelling { callee, import: None }).collect();
    if from.path == home.path {
        return spellings;
    }
    let imports = match family {
        Family::Python => python(index, from, home, first),
        Family::JavaScript => javascript(index, from, target, first).into_iter().collect(),
        Family::Jvm => jvm(from, home, first).into_iter().collect(),
        Family::Rust => rust(index, from, target, first),
        Family::Go => go(index, from, home).into_iter().collect(),
    };
    let callee = match &home.facts.package {
        Some(package) if family == Family::Go => format!("{package}.{path}"),
        _ => path.clone(),
    };
    let ending = if from.text.as_str().contains("\r\n") { "\r\n" } else { "\n" };
    spellings.extend(imports.into_iter().map(|(at, text): (u32, String)| Spelling {
        callee: callee.clone(),
        import: Some((at, text.replace('\n', ending))),
    }));
    spellings
}

/// The imports that the file opens with, outside of any block.
fn leading_imports(from: &Document) -> Vec<&Import> {
    let is_outermost = |it: &&Import| {
        let line = from.text.line(from.line_of(it.statement.span));
        !line.starts_with(char::is_whitespace)
            && from.facts.enclosing(it.statement.span).next().is_none()
    };
    let code = from.facts.definitions.iter().find(|it| it.body.is_some());
    let is_early = |it: &&Import| code.is_none_or(|code| it.statement.span.start < code.span.start);
    from.facts.imports.iter().filter(is_outermost).filter(is_early).collect()
}

fn line_after(from: &Document, span: Span) -> u32 {
    from.span_of_lines(from.lines_of(span)).end
}

/// A whole statement, after the other imports or else before the first code.
fn statement(from: &Document, text: String) -> (u32, String) {
    if let Some(last) = leading_imports(from).last() {
        return (line_after(from, last.statement.span), format!("{text}\n"));
    }
    let is_preamble = |line: &str| {
        ["package ", "@file:", "#![", "\"use ", "'use "].iter().any(|it| line.starts_with(it))
    };
    let mut lines = from.facts.tokens.iter().map(|token| from.line_of(token.span));
    let code = lines.find(|&line| !is_preamble(from.text.line(line))).unwrap_or(1);
    let first = with_comments_above(from, code);
    let gap =
        if from.language.is_some_and(|it| it.family == Family::Python) { "\n\n" } else { "\n" };
    let above = (1..first).rev().take_while(|&it| from.text.line(it).trim().is_empty()).count();
    match above {
        // The blank lines that stood before the code go on standing there.
        2.. => (from.text.line_start(first - above as u32) as u32, format!("\n{text}\n")),
        _ => (from.text.line_start(first) as u32, format!("{text}\n{gap}")),
    }
}

/// The first of the comment lines that lead up to `line`. Those about the whole file stay out.
pub fn with_comments_above(document: &Document, line: u32) -> u32 {
    let is_comment = |line: &u32| {
        let (span, text) =
            (document.span_of_lines(*line..line + 1), document.text.line(*line).trim());
        !text.is_empty()
            && !["#!", "//!", "\"\"\"", "'''", "# -*-"].iter().any(|it| text.starts_with(it))
            && !text.ends_with("\"\"\"")
            && document.facts.tokens_in(span).is_empty()
            && document.facts.comments.iter().any(|it| it.span.overlaps(span))
            && document.facts.imports.iter().all(|it| !it.statement.span.overlaps(span))
    };
    (1..line).rev().take_while(is_comment).last().unwrap_or(line)
}

/// In order among the last run of one-line imports, as formatters want it.
fn sorted_in(from: &Document, imports: &[&Import], text: String) -> Option<(u32, String)> {
    let lines: Vec<_> = imports.iter().map(|it| from.lines_of(it.statement.span)).collect();
    let run = lines.chunk_by(|a, b| b.start <= a.end).next_back()?;
    let later = run.iter().find(|it| from.text.line(it.start) > text.as_str());
    let line = later.map_or(run[run.len() - 1].end, |it| with_comments_above(from, it.start));
    Some((from.text.line_start(line) as u32, format!("{text}\n")))
}

/// One more name in a statement that takes others from `module`.
fn joined(from: &Document, module: &str, name: &str) -> Option<(u32, String)> {
    let imports = leading_imports(from);
    let last = imports.iter().rfind(|it| {
        it.module == module
            && it.member.as_deref().is_some_and(|member| member != "default")
            && it.binding.is_some()
            && !from.slice(it.statement.span).starts_with("import type")
            && !from.slice(it.statement.span).starts_with("export")
    })?;
    let item =
        from.slice(last.item).trim_end_matches(|it: char| "},".contains(it) || it.is_whitespace());
    Some((last.item.start + item.len() as u32, format!(", {name}")))
}

fn python(index: &Index<'_>, from: &Document, home: &Document, name: &str) -> Vec<(u32, String)> {
    let path = home.path.trim_end_matches(".py").trim_end_matches("/__init__");
    let is_package = |folder: &str| index.file(&format!("{folder}/__init__.py")).is_some();
    let roots = path.rmatch_indices('/').map(|(at, _)| &path[..at]).chain([""]);
    let root = roots.into_iter().find(|it| it.is_empty() || !is_package(it)).unwrap_or_default();
    let below = |root: &str| path[root.len()..].trim_start_matches('/').replace('/', ".");
    let relative = is_package(paths::folder(&from.path)).then(|| {
        let (up, rest) = steps(paths::folder(&from.path), path);
        format!("{}{}", ".".repeat(up + 1), rest.replace('/', "."))
    });
    // Without `__init__.py`, the way in which the file imports its neighbours tells the root.
    let whole = below(if path.starts_with("src/") { "src" } else { "" });
    let top = whole.split('.').next();
    let is_rooted = from.facts.imports.iter().any(|it| it.module.split('.').next() == top)
        || index.files.iter().any(|file| file.summary.loads.iter().any(|it| *it.module == whole));
    let mut modules = if is_rooted { vec![whole, below(root)] } else { vec![below(root), whole] };
    modules.dedup();
    let prefers_relative = from.facts.imports.iter().any(|it| it.module.starts_with('.'));
    let at = if prefers_relative && from.path.starts_with(root) { 0 } else { modules.len() };
    modules.splice(at..at, relative);
    let import = |module: &String| {
        joined(from, module, name)
            .unwrap_or_else(|| statement(from, format!("from {module} import {name}")))
    };
    modules.iter().map(import).collect()
}

/// How many folders up from `folder`, and what follows, on the way to `path`.
fn steps(folder: &str, path: &str) -> (usize, String) {
    let ours: Vec<&str> = folder.split('/').filter(|it| !it.is_empty()).collect();
    let theirs: Vec<&str> = path.split('/').collect();
    let shared = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
    (ours.len() - shared, theirs[shared..].join("/"))
}

fn javascript(
    index: &Index<'_>,
    from: &Document,
    target: &Symbol,
    name: &str,
) -> Option<(u32, String)> {
    const NEIGHBOURS_ASKED: usize = 4;
    let home = &target.document;
    let is_common_js = |it: &Document| {
        let opens = |word| it.text.as_str().lines().any(|line| line.starts_with(word));
        !opens("import ")
            && !opens("export ")
            && !it.path.ends_with(".mjs")
            && !it.path.contains(".ts")
    };
    let unit = |it: &Document| index.manifest_of(it).map(|it| it.folder().to_owned());
    let is_typed = |it: &Document| paths::file_name(&it.path).contains(".ts");
    if is_common_js(from) != is_common_js(home)
        || unit(from) != unit(home)
        || is_typed(from) != is_typed(home)
    {
        return None;
    }
    let extension = &home.path[home.path.rfind('.')?..];
    let habit = |it: &Document| {
        let relative = it.facts.imports.iter().filter(|it| it.module.starts_with('.'));
        let mut sources =
            relative.filter(|it| !it.module.ends_with("ss") && !it.module.ends_with(".json"));
        let module = &sources.next()?.module;
        Some(match module.rsplit('.').next() {
            Some("js" | "mjs" | "cjs") => extension.replace("tsx", "js").replace("ts", "js"),
            Some("ts" | "tsx" | "jsx" | "mts") => extension.to_owned(),
            _ => String::new(),
        })
    };
    let neighbours = index.files_under(paths::folder(&from.path)).iter().take(NEIGHBOURS_ASKED);
    let usual =
        if is_typed(from) || is_common_js(from) && extension == ".js" { "" } else { extension };
    let suffix = habit(from)
        .or_else(|| neighbours.filter_map(|it| index.document(it.path)).find_map(|it| habit(&it)))
        .unwrap_or_else(|| usual.to_owned());
    let (up, rest) = steps(paths::folder(&from.path), home.path.strip_suffix(extension)?);
    let module =
        format!("{}{rest}{suffix}", if up == 0 { "./".to_owned() } else { "../".repeat(up) });

    let model = leading_imports(from)
        .first()
        .map_or(from.text.as_str(), |it| from.slice(it.statement.span));
    let quote = model.chars().find(|it| matches!(it, '"' | '\'')).unwrap_or('"');
    let end = if model.contains(';') { ";" } else { "" };
    let is_default = target.is(Modifiers::DEFAULT_EXPORT);
    let names = if is_default { name.to_owned() } else { format!("{{ {name} }}") };
    let text = match is_common_js(from) {
        true => format!("const {names} = require({quote}{module}{quote}){end}"),
        false => format!("import {names} from {quote}{module}{quote}{end}"),
    };
    Some(
        joined(from, &module, name)
            .filter(|_| !is_default)
            .unwrap_or_else(|| statement(from, text)),
    )
}

fn jvm(from: &Document, home: &Document, name: &str) -> Option<(u32, String)> {
    let end = if from.path.ends_with(".java") { ";" } else { "" };
    let text = format!("import {}.{name}{end}", home.facts.package.as_ref()?);
    sorted_in(from, &leading_imports(from), text.clone()).or_else(|| Some(statement(from, text)))
}

fn rust(index: &Index<'_>, from: &Document, target: &Symbol, name: &str) -> Vec<(u32, String)> {
    let home = &target.document;
    let Some((_, file)) = home.path.rsplit_once("src/") else { return Vec::new() };
    let mut segments: Vec<&str> = file.trim_end_matches(".rs").split('/').collect();
    segments.pop_if(|last| matches!(*last, "mod" | "lib" | "main"));
    segments.push(name);
    let library = index.manifest_of(home).map(|it| it.name().replace('-', "_"));
    let import = |root: String| {
        let text = format!("use {root}::{};", segments.join("::"));
        sorted_in(from, &leading_imports(from), text.clone())
            .unwrap_or_else(|| statement(from, text))
    };
    std::iter::once("crate".to_owned()).chain(library).map(import).collect()
}

fn go(index: &Index<'_>, from: &Document, home: &Document) -> Option<(u32, String)> {
    let module = index.manifest_of(home)?;
    let folder = paths::folder(&home.path).strip_prefix(module.folder())?.trim_start_matches('/');
    let path = format!("{}/{folder}", module.name());
    let quoted = format!("\"{}\"", path.trim_end_matches('/'));
    let imports: Vec<&Import> = from.facts.imports.iter().collect();
    let is_listed =
        |it: &&Import| from.text.line(from.line_of(it.item)).starts_with(char::is_whitespace);
    match imports.last() {
        Some(last) if is_listed(last) => {
            let lines: Vec<u32> = imports.iter().map(|it| from.line_of(it.item)).collect();
            let run = lines.chunk_by(|a, b| b - a <= 1).next_back()?;
            let later = run.iter().find(|&&it| from.text.line(it).trim() > quoted.as_str());
            let line = later.copied().unwrap_or(run[run.len() - 1] + 1);
            Some((from.text.line_start(line) as u32, format!("\t{quoted}\n")))
        }
        _ => Some(statement(from, format!("import {quoted}"))),
    }
}
