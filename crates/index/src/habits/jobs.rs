//! Which library or wrapper a file uses to log, to make requests, to assert, and so on.

use afterpass_syntax::Family::{self, Go, JavaScript, Jvm, Python, Rust};
use afterpass_syntax::{Import, TokenClass};

use super::reading::Reading;
use super::{JOBS, SMALL_JOBS, Topic};
use crate::paths;

struct Use {
    job: &'static str,
    way: &'static str,
    start: &'static str,
}

fn uses(family: Family) -> &'static [Use] {
    static USES: std::sync::LazyLock<[Vec<Use>; 5]> = std::sync::LazyLock::new(|| {
        Family::ALL.map(|family| {
            let ways =
                JOBS.iter().flat_map(|job| job.ways.iter().map(move |ways| (job.name, ways)));
            let ways = ways.filter(|it| it.1.0 == family);
            let lines =
                ways.flat_map(|(job, ways)| ways.1.lines().map(move |line| (job, line.trim())));
            let lines = lines.filter_map(|(job, line)| Some((job, line.split_once('=')?)));
            let each = |(job, (way, starts)): (_, (_, &'static str))| {
                starts.split(' ').map(move |start| Use { job, way, start })
            };
            lines.flat_map(each).collect()
        })
    });
    &USES[Family::ALL.iter().position(|it| *it == family).unwrap_or(0)]
}

/// Whether a module of that name is where a project would do the job for all others.
pub fn is_wrapper_name(job: &str, name: &str) -> bool {
    let name = name.to_lowercase().replace(['_', '-', '.'], "");
    JOBS.iter().any(|it| it.name == job && it.wrappers.has(&name))
}

/// With dots between names, and after the last.
fn imported(import: &Import) -> String {
    let member = import.member.as_deref().filter(|it| *it != "default");
    // `import a.b` binds `a`.
    let top = import
        .module
        .split('.')
        .next()
        .filter(|it| member.is_none() && import.binding.as_deref() == Some(it));
    let module = top.unwrap_or(&import.module).trim_start_matches("node:");
    [module]
        .into_iter()
        .chain(member)
        .filter(|it| !it.is_empty())
        .map(|it| it.replace("::", ".") + ".")
        .collect()
}

pub(super) fn read(reading: &mut Reading) {
    let (uses, imports) = (uses(reading.family), &reading.document.facts.imports);
    // What each name that may start a use stands for.
    let mut starts: Vec<(&str, String)> = Vec::new();
    for import in imports {
        let path = imported(import);
        let whole = uses.iter().find(|it| path.starts_with(it.start));
        let is_part = uses.iter().any(|it| it.start.starts_with(&path));
        // Python's own `logging` is no wrapper, whatever is taken from it.
        let is_known = || reading.family == Python && import.module == "logging";
        let is_small = whole.is_some_and(|it| SMALL_JOBS.has(it.job));
        match whole {
            Some(found) if !is_small => reading.see(Topic::Job, found.job, found.way, import.item),
            None if !is_part && !is_known() => wrapper(reading, import),
            _ => {}
        }
        let leads_further = is_small || whole.is_none() && is_part;
        starts.extend(
            import
                .binding
                .as_deref()
                .map(|it| (it, if leads_further { path } else { String::new() })),
        );
    }
    let defined = reading.document.facts.definitions.iter().filter(|it| it.parent.is_none());
    let globals = match reading.family {
        Python => "self mocker monkeypatch print",
        JavaScript => "console fetch JSON Date process expect jest vi",
        Jvm => "System java org com",
        Go => "t c cmd",
        Rust => "log tracing serde_json reqwest ureq chrono std assert_eq eprintln eprint",
    };
    let is_free = |name: &&str| {
        starts.iter().all(|it| it.0 != *name)
            && defined.clone().all(|it| reading.document.slice(it.name) != *name)
    };
    let globals =
        Vec::from_iter(globals.split(' ').filter(is_free).map(|it| (it, format!("{it}."))));
    starts.retain(|it| !it.1.is_empty());
    starts.extend(globals);

    let mut path = String::new();
    for at in 0..reading.tokens.len() {
        let text = reading.text(at);
        if reading.family == Python && text == "assert" {
            reading.see(Topic::Job, "assertions", "the assert statement", reading.span(at..at + 1));
        }
        let start = reading.is(at, TokenClass::Name).then(|| starts.iter().find(|it| it.0 == text));
        let Some((_, start)) = start.flatten().filter(|_| {
            text != "self"
                || ["assert", "stdout"].iter().any(|it| reading.text(at + 2).starts_with(it))
        }) else {
            continue;
        };
        let (names, next) = reading.path(at);
        path.clone_from(start);
        path.extend(names[1..].iter().flat_map(|name| [name, "."]));
        let is_used = names.len() > 1 || matches!(reading.text(next), "(" | "!" | "[");
        for found in uses.iter().filter(|it| is_used && path.starts_with(it.start)) {
            reading.see(Topic::Job, found.job, found.way, reading.span(at..next));
        }
    }
    if reading.family == Rust {
        rust_tests(reading);
    }
}

/// A project may declare its tests through a macro that sets them up.
fn rust_tests(reading: &mut Reading) {
    let facts = &reading.document.facts;
    for test in facts.definitions.iter().filter(|it| it.is_test && it.parent.is_none()) {
        reading.see(Topic::Job, "testing", "#[test]", test.name);
    }
    for at in 0..reading.tokens.len() {
        let (name, span) = (reading.text(at), reading.tokens[at].span);
        if name.ends_with("test")
            && reading.text(at + 1) == "!"
            && facts.enclosing(span).next().is_none()
        {
            reading.see(Topic::Job, "testing", &format!("{name}!"), span);
        }
    }
}

fn wrapper(reading: &mut Reading, import: &Import) {
    let module = paths::last_segment(&import.module);
    let member = import.member.as_deref().unwrap_or_default();
    let names = if reading.family == Jvm { [member, ""] } else { [module, member] };
    for name in names.into_iter().filter(|it| !it.is_empty()) {
        let squashed = name.to_lowercase().replace(['_', '-', '.'], "");
        // Python's `dateutil` is a library.
        if let Some(job) = JOBS.iter().find(|job| job.wrappers.has(&squashed) && name != "dateutil")
        {
            return reading.see(Topic::Job, job.name, name, import.item);
        }
    }
}
