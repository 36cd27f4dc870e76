//! Whether new arguments or patterns take in fewer tests than the old ones.

use afterpass_index::{paths, words};
use afterpass_syntax::{Family, Language, Names};

use super::commands::{Command, Purpose};
use crate::context::Context;

/// Flags that leave out what they name, and flags that take only what they name.
struct Flags {
    excluding: Names,
    selecting: Names,
    /// They need no value.
    switches: Names,
    family: Family,
}

const FLAGS: &[(Names, Flags)] = &[
    (
        Names("pytest py.test unittest tox nox manage.py"),
        Flags {
            excluding: Names("--ignore --ignore-glob --deselect --exclude-tag"),
            selecting: Names("-k -m --tag"),
            switches: Names("--collect-only --co --lf --last-failed"),
            family: Family::Python,
        },
    ),
    (
        Names("go gotestsum ginkgo"),
        Flags {
            excluding: Names("-skip --skip"),
            selecting: Names("-run --run --focus"),
            switches: Names("-short --short"),
            family: Family::Go,
        },
    ),
    (
        Names("cargo"),
        Flags {
            excluding: Names("--skip --exclude"),
            selecting: Names("--test -p --package -E --bin"),
            switches: Names("--lib --bins --doc --no-run"),
            family: Family::Rust,
        },
    ),
    (
        Names("mvn gradle"),
        Flags {
            excluding: Names("-x --exclude-task -DexcludedGroups -Dsurefire.excludes"),
            selecting: Names("--tests -Dtest -Dit.test -Dgroups -pl"),
            switches: Names(
                "-DskipTests -DskipITs -Dmaven.test.* -DtestFailureIgnore -fn --fail-never",
            ),
            family: Family::Jvm,
        },
    ),
    (
        Names("jest vitest mocha ava playwright node npm yarn pnpm bun deno"),
        Flags {
            excluding: Names(
                "--testPathIgnorePatterns --exclude --ignore --grep-invert --test-skip-pattern",
            ),
            selecting: Names(
                "-t --testNamePattern --testPathPattern* --grep -g --fgrep --test-name-pattern",
            ),
            switches: Names("--onlyChanged --changed --test-only --listTests"),
            family: Family::JavaScript,
        },
    ),
];
const WIDENING: Names = Names("--workspace --all --all-features");
const NEVER_FAILING: Names = Names("--exit-zero --issues-exit-code=0");
/// After these, a word is not the flag's value.
const PLAIN_FLAGS: Names =
    Names("-v* -q* -x -s -race -cover -short --verbose --quiet --ci --coverage --test --");
const TASKS: Names = Names("test run nextest discover watch");

/// What makes `new` take in less than `old`.
pub fn narrowing(context: &Context<'_>, old: Option<&Command>, new: &Command) -> Option<String> {
    let before = old.map_or(&[][..], |it| &it.arguments);
    let is_new = |word: &&String| !before.contains(word);
    if let Some(word) = new
        .arguments
        .iter()
        .filter(is_new)
        .find(|it| NEVER_FAILING.has(it) || it.contains("grep -v"))
    {
        return Some(word.clone());
    }
    let (_, flags) = FLAGS
        .iter()
        .find(|(tools, _)| tools.has(&new.tool))
        .filter(|_| new.purpose != Purpose::Lints)?;
    let (was, now) = (options(before), options(&new.arguments));
    let values = |options: &[(&str, &str)], flag: &str| {
        options
            .iter()
            .filter(|it| it.0 == flag)
            .flat_map(|it| words(it.1))
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let by_flag = now.iter().find(|&&(flag, value)| {
        let (old, new) = (values(&was, flag), values(&now, flag));
        let gains = words(value).any(|it| !old.iter().any(|old| old == it));
        let is_added = !was.iter().any(|it| it.0 == flag);
        if flags.switches.has(flag) {
            is_added && value != "false"
        } else if flags.excluding.has(flag) || flags.selecting.has(flag) && value.contains("not ") {
            gains
                && (flag != "-x" && flag != "--exclude-task"
                    || Names("*test* *Test* check").has(value))
        } else {
            flags.selecting.has(flag) && !value.is_empty() && (is_added || new.len() < old.len())
        }
    });
    if let Some((flag, value)) = by_flag {
        return Some(if flags.switches.has(flag) {
            (*flag).to_owned()
        } else {
            format!("{flag} {value}")
        });
    }
    let is_wide = |arguments: &[String]| arguments.iter().filter(|it| WIDENING.has(it)).count();
    if flags.family == Family::Rust && is_wide(&new.arguments) < is_wide(before) {
        return before
            .iter()
            .find(|it| WIDENING.has(it) && !new.arguments.contains(it))
            .map(|it| format!("no {it}"));
    }
    let (old_targets, new_targets) = (targets(before), targets(&new.arguments));
    if flags.family == Family::Rust {
        return new_targets
            .first()
            .filter(|_| old_targets.is_empty())
            .map(|name| format!("the filter {name}"));
    }
    let names_tests = |targets: &[&str]| targets.iter().any(|it| it.contains(".py::"));
    if old.is_some()
        && !names_tests(&old_targets)
        && names_tests(&new_targets)
        && new_targets.len() <= old_targets.len().max(1)
    {
        return Some(format!("only {}", new_targets.join(" ")));
    }
    let takes_paths = old.is_some()
        && flags.family != Family::Jvm
        && !Names("tox nox npm yarn pnpm").has(&new.tool);
    let lost =
        takes_paths.then(|| left_out(context, flags.family, "", &old_targets, &new_targets))??;
    Some(format!("only {}, which leaves out {lost}", new_targets.join(" ")))
}

/// Each flag with what may be its value.
fn options(arguments: &[String]) -> Vec<(&str, &str)> {
    let flags = arguments.iter().enumerate().filter(|(_, it)| it.starts_with('-'));
    let next = |at: usize| arguments.get(at + 1).map_or("", String::as_str);
    flags.map(|(at, flag)| flag.split_once('=').unwrap_or((flag, next(at)))).collect()
}

fn targets(arguments: &[String]) -> Vec<&str> {
    let is_target = |&(at, word): &(usize, &String)| {
        let previous = at.checked_sub(1).map_or("", |at| arguments[at].as_str());
        let is_value = previous.starts_with('-')
            && !previous.contains('=')
            && !PLAIN_FLAGS.has(previous)
            && !word.ends_with("/...")
            || previous.ends_with('>');
        let is_task = at < 2 && TASKS.has(word);
        let is_syntax = word.starts_with(['-', '$', '+'])
            || word.contains(['>', '='])
            || word.starts_with("posargs");
        !(is_value || is_task || is_syntax)
    };
    arguments.iter().enumerate().filter(is_target).map(|(_, word)| word.as_str()).collect()
}

/// The test files below `folder` that both versions have.
fn test_files<'a>(
    context: &'a Context<'_>,
    folder: &'a str,
) -> impl Iterator<Item = (&'a str, Family)> {
    let paths = context
        .change
        .head
        .entries()
        .map(|(path, _)| path)
        .filter(move |path| path.starts_with(folder));
    paths.filter_map(|path| {
        let language = Language::of_path(path)?;
        let name = paths::file_name(path);
        let is_test = (language.dialect.test_files.has(name)
            || language.family == Family::JavaScript && paths::is_test(path))
            && name != "conftest.py";
        (is_test && context.change.base.get(path).is_some() && !paths::is_sample(path))
            .then_some((path, language.family))
    })
}

/// A test file that one of the `old` paths or patterns took in, and none of the `new` does. An
/// empty list takes in all.
pub fn left_out<'a>(
    context: &'a Context<'_>,
    family: Family,
    folder: &'a str,
    old: &[&str],
    new: &[&str],
) -> Option<&'a str> {
    // Only the part before any wildcard is compared; the folder that it starts from is unknown.
    let takes = |patterns: &[&str], path: &str| {
        patterns.is_empty()
            || patterns.iter().any(|pattern| {
                let pattern = pattern.trim_start_matches("<rootDir>").trim_start_matches("**");
                let fixed =
                    pattern.split(['*', '(', '{', '[', '?', ':']).next().unwrap_or_default();
                let fixed = fixed
                    .trim_end_matches("...")
                    .trim_start_matches("./")
                    .trim_matches(['/', '^'])
                    .trim_start_matches('.');
                format!("/{path}").contains(&format!("/{fixed}"))
            })
    };
    let mut files =
        test_files(context, folder).filter(|&(path, it)| it == family && takes(old, path));
    let names_the_usual_folder = old.is_empty()
        && new.iter().any(|it| {
            Names("tests test src").has(it.trim_start_matches("./").trim_end_matches('/'))
        });
    let takes_any = test_files(context, folder).any(|(path, _)| takes(new, path));
    files
        .find(|&(path, _)| !takes(new, path))
        .map(|(path, _)| path)
        .filter(|_| takes_any && !names_the_usual_folder)
}

/// A test file that has all the words of an excluding pattern.
pub fn excluded<'a>(context: &'a Context<'_>, folder: &'a str, pattern: &str) -> Option<&'a str> {
    let fixed = pattern.replace("<rootDir>", "");
    let fixed: Vec<&str> = words(fixed.split(['{', '(']).next().unwrap_or_default())
        .filter(|it| !matches!(*it, "class" | "java"))
        .collect();
    let mut paths = test_files(context, folder).map(|(path, _)| path);
    paths.find(|path| !fixed.is_empty() && fixed.iter().all(|word| path.contains(word)))
}
