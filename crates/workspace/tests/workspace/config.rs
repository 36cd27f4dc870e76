//! `afterpass.toml`, the user's settings and the edit scope.

use std::time::Duration;

use afterpass_protocol::{Category, ErrorKind, Severity};
use afterpass_workspace::ScopeRefusal::{Outside, ReadOnly};
use afterpass_workspace::{Change, Config, Level, Scope, Snapshot, UserSettings, write_atomically};

use crate::project::{Project, edited};

const RULES: &[&str] = &["debug-output", "scratch-file", "swallowed-error", "duplicate-function"];

fn parse(text: &str) -> Config {
    Config::load(&edited(&Snapshot::default(), &[("afterpass.toml", Some(text))]), RULES).unwrap()
}

/// The manual's first example, which has every key.
fn example() -> &'static str {
    let manual = include_str!("../../../../docs/configuration.md");
    manual.split("```").find_map(|block| block.strip_prefix("toml\n")).unwrap()
}

#[test]
fn the_manuals_example_reads_the_same_in_every_encoding() {
    let config = parse(example());
    assert_eq!(config.budget.time, Some(Duration::from_secs(600)));
    assert_eq!(config.runs[0].command, ["python3", "-m", "pytest"]);
    assert_eq!(config.runs[0].env["APP_PROFILE"], "test");
    assert_eq!(config.runs[0].timeout, Some(Duration::from_secs(300)));
    assert_eq!(config.verify.required, ["unit"]);

    let windows = format!("\u{FEFF}{}", example().replace('\n', "\r\n"));
    let utf16 =
        |unit: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(unit).collect::<Vec<_>>();
    for bytes in [windows.clone().into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(format!("{:?}", Config::parse(&bytes, RULES).unwrap()), format!("{config:?}"));
    }
    assert!(Config::load(&Snapshot::default(), RULES).unwrap().runs.is_empty());
}

#[test]
fn a_mistake_is_named_with_its_line_and_remedy() {
    let run = "[[run]]\nname = 'unit'\ncommand = ['x']\n";
    let cases = [
        ("\n[buget]", 2, "`buget`", "`budget`"),
        ("[scope]\nread_only = []", 2, "`read_only`", "`read-only`"),
        ("[rules]\n\ndebug-ouptut = 'off'", 3, "`debug-ouptut`", "`debug-output`"),
        ("[rules]\nleftover = 'hgih'", 2, "level `hgih`", "`high`"),
        ("[rules]\nleftover = 'warn'", 2, "level `warn`", "off, low, medium"),
        ("[rules]\nleftover = false", 2, "one of off", "leftover = \"off\""),
        ("[paths]\nexclude = [\n'a',\n'b/[',\n]", 4, "`b/[` is not a glob", "vendor/"),
        ("[paths]\nexclude = 'a'", 2, "list of strings", "exclude = ["),
        ("[budget]\ntime = '10 mni'", 2, "not a duration", "10m"),
        ("[budget]\ntime = 10", 2, "a duration", "10m"),
        ("[budget]\ntime = '9999years'", 2, "longer than", "10m"),
        ("[budget]\nattempts = -1", 2, "whole number", "attempts = 3"),
        ("[run]\nname = 'a'", 1, "list of tables", "[[run]]"),
        ("\n[[run]]\ncommand = ['x']", 2, "no `name`", "name ="),
        ("[[run]]\nname = 'a'\ncommand = []", 3, "no `command`", "command = ["),
        (&format!("{run}{run}"), 5, "two runs", "own name"),
        (&format!("{run}folder = '../x'"), 4, "inside the repository", ".."),
        (&format!("{run}env = {{ A = 1 }}"), 4, "`A` must be a string", "quotes"),
        ("[[override]]\npaths = ['a']", 1, "both", "rules ="),
        ("[models.small]\nmodel = 'x'", 1, "cannot set", "config.toml"),
        ("[budget]\n\ntime = ", 3, "", "syntax"),
    ];
    for (text, line, cause, remedy) in cases {
        let error = Config::parse(text.as_bytes(), RULES).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Configuration);
        assert!(error.cause.starts_with(&format!("afterpass.toml:{line}: ")), "{text}: {error}");
        assert!(error.cause.contains(cause) && error.remedy.contains(remedy), "{error:?}");
    }
    assert!(Config::parse(b"\n# \xE9", RULES).unwrap_err().cause.starts_with("afterpass.toml:2:"));
}

#[test]
fn globs_read_as_in_gitignore() {
    let cases = [
        ("vendor", "vendor vendor/a x/vendor/a/b", "vendored/a"),
        ("vendor/", "vendor/a x/vendor/a", "vendor"),
        ("/vendor", "vendor/a", "x/vendor/a"),
        ("./a.py", "a.py", "x/a.py"),
        ("*.py", "a.py x/y/.a.py", "a.pyc"),
        ("src/**", "src/a src/x/a", "x/src/a"),
        ("src/*.{ts,js}", "src/a.ts src/a.js", "src/x/a.ts"),
        ("app/[id]/page", "app/[id]/page app/i/page", "app/x/page"),
        (".", "a x/a", ""),
    ];
    for (glob, inside, outside) in cases {
        let policy = parse(&format!("paths.exclude = ['{glob}']")).policy;
        assert!(inside.split_whitespace().all(|path| policy.excludes(path)), "{glob}");
        assert!(!outside.split_whitespace().any(|path| policy.excludes(path)), "{glob}");
    }
}

#[test]
fn the_most_specific_level_wins() {
    let policy = parse(
        "rules = { leftover = 'low', debug-output = 'high' }\npaths.exclude = ['vendor']\n\
         override = [{ paths = ['tools'], rules.leftover = 'off' },\n\
                     { paths = ['*.go'], rules.debug-output = 'critical' }]",
    )
    .policy;
    let level = |rule, path| policy.level(rule, Category::Leftover, path);
    assert_eq!(level("scratch-file", "a"), Some(Level::At(Severity::Low)));
    assert_eq!(level("debug-output", "a"), Some(Level::At(Severity::High)));
    assert_eq!(level("debug-output", "tools/a"), Some(Level::Off));
    assert_eq!(level("debug-output", "tools/a.go"), Some(Level::At(Severity::Critical)));
    assert_eq!(level("debug-output", "vendor/a.go"), Some(Level::Off));
    assert_eq!(policy.level("swallowed-error", Category::ErrorHandling, "a"), None);
}

#[test]
fn every_looser_setting_is_listed_and_no_stricter_one() {
    let strict = parse(
        "budget = { attempts = 3, time = '1m' }\nscope.read-only = ['db']\nverify.required = ['a']\n\
         rules.scratch-file = 'high'\nrun = [{ name = 'a', command = ['x'] }]",
    );
    let loose = parse(
        "[budget]\nattempts = 4\n[rules]\ndebug-output = 'off'\nswallowed-error = 'medium'\n\
         [paths]\nexclude = ['src']\n[[override]]\npaths = ['lib']\nrules.leftover = 'low'\n\
         [[run]]\nname = 'a'\ncommand = ['true']",
    );
    let listed = |head: &Config, base| -> Vec<String> {
        let found = head.loosened_since(base, &|_| Some(Severity::Medium));
        found.iter().map(|it| format!("{} {}", it.line, it.description)).collect()
    };
    let expected = [
        "1 The budget for time is no longer limited to 1m.",
        "1 The run `a` is no longer required.",
        "1 `db` is no longer read-only.",
        "2 The budget for attempts is raised from 3 to 4.",
        "3 `scratch-file` is lowered from high to medium.",
        "4 `debug-output` is now off.",
        "7 `src` is now excluded from all rules.",
        "10 `leftover` is lowered from medium to low for `lib`.",
        "13 The run `a` now runs `true` instead of `x`.",
    ];
    assert_eq!(listed(&loose, &strict), expected);
    assert!(listed(&loose, &loose).is_empty());
    assert!(listed(&strict, &Config::default()).is_empty());
}

#[test]
fn a_wider_sandbox_and_fewer_inspections_are_looser() {
    let run =
        |name: &str, more: &str| format!("[[run]]\nname = '{name}'\ncommand = ['x']\n{more}\n");
    let inspection = "[[inspection]]\nname = 'scan'\ncommand = ['y']";
    let base = parse(&(run("a", "writable = ['~/app']\nbefore = [['make']]") + inspection));
    let head = parse(
        &(run("a", "writable = ['~/app/db', '~/app/..']\nenv-file = '.env'")
            + &run("b", "writable = ['/']")
            + "[verify]\nwritable = ['~']\nskip-inspections = ['ruff']"),
    );
    let found = head.loosened_since(&base, &|_| None);
    let expected = [
        "1 The inspection `scan` was removed.",
        "1 The run `a` has other steps before it.",
        "4 The run `a` may write to more places: ~/app/...",
        "5 The run `a` has other env files.",
        "9 The run `b` may write to more places: /.",
        "11 Every run may write to more places: ~.",
        "12 Inspections by `ruff` are now skipped.",
    ];
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| format!("{} {}", it.line, it.description))),
        expected
    );
    assert!(head.loosened_since(&head, &|_| None).is_empty());
}

#[test]
fn a_repository_can_only_lower_the_users_limits() {
    let project = Project::folder();
    let home = project.home();
    assert_eq!(
        UserSettings::load(&home, &Default::default()),
        Ok(UserSettings {
            budget: Default::default(),
            sandbox: true,
            models: Default::default(),
            language_servers: Default::default()
        })
    );
    let text = "[budget]\ntime = '5m'\nattempts = 9";
    write_atomically(&home.config_file(), text.as_bytes()).unwrap();
    let budget = UserSettings::load(&home, &Default::default())
        .unwrap()
        .budget
        .lowered_by(&parse(example()).budget);
    assert_eq!((budget.time, budget.attempts), (Some(Duration::from_secs(300)), Some(3)));
    write_atomically(&home.config_file(), b"[budget]\ntmie = '5m'").unwrap();
    assert!(
        UserSettings::load(&home, &Default::default())
            .unwrap_err()
            .cause
            .ends_with("config.toml:2: unknown key `tmie`")
    );
}

#[test]
fn the_scope_is_the_change_unless_globs_say_otherwise() {
    let files = ["a[1].py", "db/1.sql", "afterpass.toml"].map(|path| (path, Some("")));
    let head = edited(&Snapshot::default(), &files);
    let change = Change::between(Snapshot::default(), head, Default::default()).unwrap();
    let config = parse("scope.read-only = ['db/']");
    let verdicts = |globs: &[String]| {
        let scope = Scope::new(globs, &change, &config).unwrap();
        ["a[1].py", "src/b.py", "db/1.sql", "afterpass.toml", "src/../x"]
            .map(|it| scope.permits(it).err())
    };
    let never = Some(ReadOnly);
    assert_eq!(verdicts(&[]), [None, Some(Outside), never, never, never]);
    assert_eq!(verdicts(&["src".into()]), [Some(Outside), None, never, never, never]);
    assert_eq!(verdicts(&["**".into()]), [None, None, never, never, never]);
    assert_eq!(Scope::new(&["{".into()], &change, &config).unwrap_err().kind, ErrorKind::Usage);
}

#[test]
fn a_models_settings_are_checked_and_a_key_goes_only_to_its_provider() {
    let home = Project::folder();
    let load = |text: &str, env: &[(&str, &str)]| {
        write_atomically(&home.home().config_file(), text.as_bytes()).unwrap();
        let env = env.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        UserSettings::load(&home.home(), &env).map(|it| it.models).map_err(|it| it.cause)
    };
    let model = "[models.small]\napi = 'anthropic'\nmodel = 'x'\n";
    assert_eq!(load(model, &[]).unwrap().key_variables(), ["ANTHROPIC_API_KEY"]);
    let elsewhere =
        format!("{model}url = 'http://127.0.0.1:1'\nprice = {{ input = 2, output = 0.5 }}");
    assert_eq!(load(&elsewhere, &[]).unwrap().key_variables(), [""; 0]);
    assert_eq!(load(&elsewhere, &[]).unwrap().small.unwrap().price.unwrap().cached, 2.0);
    let chosen =
        load(model, &[("AFTERPASS_MODEL", "y"), ("AFTERPASS_MODEL_API", "openai")]).unwrap();
    assert_eq!((chosen.small, chosen.flagship.unwrap().model), (None, "y".into()));
    for (text, cause) in [
        (model.replace("small", "smal"), ":1: unknown key `smal`"),
        (model.replace("anthropic", "claude"), ":2: unknown API `claude`"),
        (model.replace("'x'", "''"), ":1: `models.small` has no `model`"),
        (format!("{model}url = 'localhost:8080'"), ":4: `url` is no http or https address"),
        (format!("{model}key-env = 'sk-secret'"), ":4: `key-env` must be a variable's name"),
        (
            format!("{model}price = {{ input = -1, output = 1 }}"),
            ":4: `input` must be a number, zero or more",
        ),
        ("[agent]\ncommand = []".to_owned(), ":1: `agent` names no program"),
    ] {
        assert!(load(&text, &[]).unwrap_err().ends_with(cause), "{:?}", load(&text, &[]));
    }
}

#[test]
fn damaged_settings_are_read_or_refused_with_their_line_in_any_spelling() {
    afterpass_fuzzing::fuzz(&afterpass_fuzzing::samples("settings", &[]), 300, |_, text| {
        let refusal = |bytes: &[u8]| Config::parse(bytes, &[]).err().map(|it| it.cause);
        let text = format!("# Settings\n{}", text.replace('\r', ""));
        let plain = refusal(text.as_bytes());
        assert!(plain.as_ref().is_none_or(|it| it.starts_with("afterpass.toml:")), "{plain:?}");
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(
            refusal(&Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes))),
            plain
        );
    });
}
