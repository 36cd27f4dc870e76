//! A plan that runs only some of its tests.
//!
//! It only adds filters. Naming files could start tests that the configuration leaves out.

use std::collections::BTreeSet;

use afterpass_workspace::Snapshot;

use crate::framework::{Framework, Invocation};
use crate::plan::{Plan, file_name, folders_above, has, inside, join, text};
use crate::results::pattern;

/// More would make a command line that some tool refuses.
const MOST_FILTERS: usize = 200;

#[derive(Clone, Debug)]
pub struct TestCase {
    pub file: String,
    /// `None` for all the tests in the file.
    pub name: Option<String>,
    /// Tells it from another test of that name in the file.
    pub group: Option<String>,
}

impl Framework {
    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Cargo => &["rs"],
            Self::Go => &["go"],
            Self::Pytest | Self::Unittest => &["py"],
            Self::Maven | Self::Gradle => &["java", "kt", "groovy", "scala"],
            Self::Jest | Self::Vitest | Self::Mocha | Self::NodeTest => {
                &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte"]
            }
        }
    }

    pub(crate) fn reads(self, path: &str) -> bool {
        path.rsplit_once('.').is_some_and(|(_, extension)| self.extensions().contains(&extension))
    }
}

impl Plan {
    /// Whether it may run the tests in `file`.
    pub fn may_run(&self, snapshot: &Snapshot, file: &str) -> bool {
        inside(&self.folder, file).is_some()
            && self.framework(snapshot).is_none_or(|it| it.framework.reads(file))
    }

    /// `None` if its command takes no filter, or has one already.
    pub fn narrowed(&self, snapshot: &Snapshot, tests: &[&TestCase]) -> Option<Self> {
        let tests = tests
            .iter()
            .map(|test| Some((inside(&self.folder, &test.file)?, test.name.as_deref())));
        let tests: BTreeSet<_> = tests.collect::<Option<_>>()?;
        if tests.is_empty() || tests.len() > MOST_FILTERS {
            return None;
        }
        let call = self.framework(snapshot)?;
        let names_more = self.naming_may_add(snapshot, call.framework, &tests);
        Some(Self { command: filtered(&call, &tests, names_more)?, ..self.clone() })
    }

    /// Whether to name the classes or packages of `tests` could start some that are left out.
    fn naming_may_add(&self, snapshot: &Snapshot, framework: Framework, tests: &Tests) -> bool {
        tests.iter().any(|(file, _)| {
            let path = join(&self.folder, file);
            match framework {
                Framework::Maven => folders_above(&path).any(|folder| {
                    let pom = text(snapshot, folder, "pom.xml");
                    let mut surefire =
                        pattern!(r"(?s)maven-surefire-plugin.*?</plugin>").find_iter(&pom);
                    surefire.any(|it| pattern!(r"<(ex|in)cludes").is_match(it.as_str()))
                }),
                Framework::Go => {
                    let is_module = |inner: &str| {
                        !inner.is_empty() && has(snapshot, &join(&self.folder, inner), "go.mod")
                    };
                    pattern!(r"(?m)^//(go:| \+)build ").is_match(&text(snapshot, "", &path))
                        || pattern!(r"(^|/)(testdata/|[_.])").is_match(file)
                        || folders_above(file).any(is_module)
                }
                _ => false,
            }
        })
    }
}

type Tests<'a> = BTreeSet<(&'a str, Option<&'a str>)>;

fn filtered(call: &Invocation, tests: &Tests, naming_may_add: bool) -> Option<Vec<String>> {
    let names = || tests.iter().map(|(_, name)| *name).collect::<Option<BTreeSet<&str>>>();
    let files = || BTreeSet::from_iter(tests.iter().map(|(file, _)| *file));
    let titles = || Some(format!("({})$", joined(names()?.into_iter().map(title), "|")));
    let further = match call.framework {
        Framework::Pytest if !call.arguments.iter().any(|it| it.starts_with("-k")) => {
            let each = tests.iter().map(|(file, name)| match name {
                Some(name) => format!("({} and {name})", file_name(file)),
                None => file_name(file).to_owned(),
            });
            let is_plain = |file: &str| pattern!(r"^[\w.+-]+$").is_match(file_name(file));
            files().into_iter().all(is_plain).then(|| vec!["-k".into(), joined(each, " or ")])?
        }
        Framework::Unittest if !call.has(&["-k"]) => {
            let each = tests
                .iter()
                .map(|(file, name)| format!("*{}.*.{}", stem(file), name.unwrap_or("*")));
            each.flat_map(|pattern| ["-k".to_owned(), pattern]).collect()
        }
        Framework::Go => return go(call, (!naming_may_add).then(files), names()),
        Framework::Cargo if !has_operand(call) => {
            let mut command = call.with(&[] as &[&str]);
            command.extend((!call.has(&["--"])).then(|| "--".to_owned()));
            command.extend(names()?.into_iter().map(str::to_owned));
            return (!call.is_scripted).then_some(command);
        }
        Framework::Jest | Framework::Vitest if !call.has(&["-t", "--testNamePattern"]) => {
            // Jest takes patterns, and Vitest parts of paths.
            let is_jest = call.framework == Framework::Jest;
            let operand = |file: &str| if is_jest { regex::escape(file) } else { file.to_owned() };
            let operands =
                files().into_iter().filter(|it| !has_operand(call) && !it.starts_with('-'));
            // A flag between them keeps a list such as `--projects a` from taking the operands.
            let filter = titles().map(|titles| format!("--testNamePattern={titles}"));
            let ends_in_flag = call.arguments.last().is_some_and(|it| it.starts_with('-'));
            let divider = ends_in_flag.then(|| "--passWithNoTests=true".to_owned());
            let further = Vec::from_iter(operands.map(operand));
            let divider = divider.filter(|_| filter.is_none() && !further.is_empty());
            Some(filter.into_iter().chain(divider).chain(further).collect::<Vec<_>>())
                .filter(|it| !it.is_empty())?
        }
        Framework::Mocha if !call.has(&["-g", "--grep", "-f", "--fgrep"]) => {
            vec!["--grep".into(), titles()?]
        }
        Framework::NodeTest if !call.is_scripted && !call.has(&["--test-name-pattern"]) => {
            vec![format!("--test-name-pattern={}", titles()?)]
        }
        Framework::Maven if !naming_may_add && !call.has(&["-Dtest", "-Dit.test"]) => {
            // `-Dtest` overrides what the POM includes, so only Surefire's usual names are given.
            let is_usual = |file: &str| pattern!(r"^Test|(Tests?|TestCase)$").is_match(stem(file));
            let each = tests.iter().filter(|(file, _)| is_usual(file)).map(|(file, name)| {
                let method = name.filter(|name| pattern!(r"^\w+$").is_match(name));
                let method = method.map(|name| format!("#{name}*")).unwrap_or_default();
                format!("{0}{method},{0}$*{method}", stem(file))
            });
            let classes = Some(joined(each, ",")).filter(|classes| !classes.is_empty())?;
            let lenient = ["-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"];
            [format!("-Dtest={classes}")].into_iter().chain(lenient.map(String::from)).collect()
        }
        Framework::Gradle if !call.has(&["--tests"]) => return gradle(call, tests),
        _ => return None,
    };
    Some(call.with(&further))
}

fn go(
    call: &Invocation,
    files: Option<BTreeSet<&str>>,
    names: Option<BTreeSet<&str>>,
) -> Option<Vec<String>> {
    let is_free = !call.is_scripted && !call.has(&["-run", "--run"]);
    let filter = names.filter(|_| is_free).map(|names| format!("-run=^({})$", joined(names, "|")));
    let mut command = call.with(filter.as_slice());
    let Some((all, files)) = command.iter().position(|word| word == "./...").zip(files) else {
        return filter.map(|_| command);
    };
    let packages =
        files.iter().map(|file| format!("./{}", file.rsplit_once('/').unwrap_or_default().0));
    command.splice(all..=all, BTreeSet::from_iter(packages));
    Some(command)
}

/// A filter that matches nothing fails its task, so each module gets its own.
fn gradle(call: &Invocation, tests: &Tests) -> Option<Vec<String>> {
    let mut command = call.with(&[] as &[&str]);
    let at = command.iter().position(|word| word == "test")?;
    let (mut tasks, mut last) = (Vec::new(), None);
    for (file, name) in tests {
        let module = file.split_once("src/test/")?.0;
        if last.replace(module) != Some(module) {
            tasks.push(format!(":{}test", module.replace('/', ":")));
        }
        let method = name.map(|name| format!("*.{name}")).unwrap_or_default();
        tasks.push(format!("--tests=*{}{method}*", stem(file)));
    }
    command.splice(at..=at, tasks);
    Some(command)
}

/// Whether it is given a name or path, to which ours would add rather than narrow.
fn has_operand(call: &Invocation) -> bool {
    let takes_value = |flag: &str| {
        flag.starts_with('-')
            && !flag.contains('=')
            && !pattern!(
                r"^--(run|all|workspace|no-.*|ci|runInBand|coverage|release|lib|tests|locked|)$"
            )
            .is_match(flag)
    };
    let before = [""].into_iter().chain(call.arguments.iter().map(String::as_str));
    let mut words = before.zip(&call.arguments);
    words.any(|(before, word)| !word.starts_with('-') && word != "run" && !takes_value(before))
}

/// A JavaScript test's title as a pattern, with room for what a table fills in.
pub(crate) fn title(title: &str) -> String {
    let parts = pattern!(r"%[a-z#]|\$\{[^}]*\}|\$[\w.]+").split(title);
    joined(
        parts.map(|part| pattern!(r"[\\^$.|?*+()\[\]{}/]").replace_all(part, r"\$0").into_owned()),
        ".*",
    )
}

fn stem(file: &str) -> &str {
    file_name(file).split('.').next().unwrap_or_default()
}

fn joined(parts: impl IntoIterator<Item = impl Into<String>>, between: &str) -> String {
    Vec::from_iter(parts.into_iter().map(Into::<String>::into)).join(between)
}
