//! Files from public projects, in the folder that `AFTERPASS_TEST_FORMATS` names.

use std::fs;
use std::path::PathBuf;

use afterpass_protocol::RunList;

use super::{assert_blocked, assert_notes, assert_runs, named, summary};
use crate::project::Project;

/// Lists a project that has `sample` at `place`, and the files that it refers to.
fn list(sample: &str, place: &str, files: &[(&str, &str)]) -> Option<RunList> {
    let Some(folder) = std::env::var_os("AFTERPASS_TEST_FORMATS") else {
        eprintln!("skipped {sample}: AFTERPASS_TEST_FORMATS is not set");
        return None;
    };
    let text = fs::read_to_string(PathBuf::from(folder).join(sample)).unwrap();
    let mut list = Project::new(&[files, &[(place, &text)]].concat()).list();
    assert_eq!(list.not_verified, [""; 0]);
    list.runs.retain(|run| run.source.is_some());
    Some(list)
}

#[test]
fn jetbrains() {
    let gradle = ".$ gradle --continue --no-daemon --no-build-cache --console=plain";
    let tags = format!(
        "{gradle} --init-script %/launch.gradle [-Pafterpass.tags=!Slow & !Slowish & !Remote & \
         !Android] -Pafterpass.vm.000=-ea \
         -Pafterpass.property.junit.jupiter.extensions.autodetection.enabled=true test"
    );
    let maven = ".$ mvn --batch-mode -Dmaven.install.skip -Dmaven.deploy.skip clean install -U";
    let module = "tests/test_end_to_end/fastapi_app$ PYTHONPATH=@ PYTHONUNBUFFERED=1 python3 -m \
                  tests.test_end_to_end.fastapi_app";
    let cases = [
        (
            "cargo.xml",
            "tests/Cargo.toml",
            "All Tests",
            "tests$ RUST_BACKTRACE=short cargo test --no-fail-fast",
        ),
        ("go-test.run.xml", "go.mod", "test", ".$ go test -json -count=1 -race ./..."),
        ("gradle.run.xml", "build.gradle.kts", "Run Tests", &format!("{gradle} check")),
        (
            "jest.xml",
            "node_modules/.bin/jest",
            "All Tests",
            ".$ @/node_modules/.bin/jest --watchAll=false",
        ),
        ("junit-tags.run.xml", "settings.gradle.kts", "Not Slow", &tags),
        ("maven.run.xml", "pom.xml", "cxbox_build_back_no_front", maven),
        ("npm.run.xml", "ui/package.json", "cxbox_start_frontend", "ui$ npm run start"),
        ("python.run.xml", "tests/test_end_to_end/fastapi_app/__init__.py", "run_fastapi", module),
    ];
    for (sample, file, name, expected) in cases {
        let place = if sample.ends_with(".run.xml") { ".run" } else { ".idea/runConfigurations" };
        let files = [(file, r#"{"scripts": {"start": "vite"}}"#)];
        let Some(list) = list(&format!("jetbrains/{sample}"), &format!("{place}/{sample}"), &files)
        else {
            return;
        };
        assert_runs(&list, name, expected);
        assert_eq!(list.runs[0].not_honoured.len(), usize::from(expected == maven), "{list:#?}");
    }

    let boot = list("jetbrains/spring-boot.run.xml", ".run/a.run.xml", &[("pom.xml", "")]).unwrap();
    let boot = named(&boot, "Application");
    assert!(
        summary(boot).starts_with(".$ sh -c") && summary(boot).ends_with(" org.demo.Application")
    );
    assert_eq!(
        (boot.module.as_deref(), &*boot.before[0].command[2]),
        (Some("cxbox-demo"), "compile")
    );

    // It leads out of the IDE's project, so it works only if that is a folder of the repository.
    let (sample, tests) = ("jetbrains/pytest.run.xml", [("tests/conftest.py", "")]);
    assert_blocked(
        &list(sample, ".run/a.run.xml", &tests).unwrap(),
        "pytest",
        "outside the repository",
    );
    let nested = list(sample, "client/.run/a.run.xml", &tests).unwrap();
    let pytest = "tests$ PYTHONPATH=@/client python3 -m pytest --verbosity=0 -rfE --maxfail=0 \
                  --continue-on-collection-errors @/client/../tests";
    assert_runs(&nested, "pytest", pytest);
}

#[test]
fn vscode_tasks() {
    let place = ".vscode/tasks.json";
    let Some(cline) = list("vscode/cline.tasks.json", place, &[("apps/vscode/a", "")]) else {
        return;
    };
    assert_eq!(cline.runs.len(), 17);
    let variables = "IS_DEV=true IS_TEST=true";
    for (name, script, variables) in [
        ("compile-standalone", "compile-standalone", ""),
        ("npm: protos", "protos", "IS_DEV=true"),
        ("npm: build:webview", "build:webview", "IS_DEV=true"),
        ("npm: build:webview:test", "build:webview:test", variables),
        ("npm: dev:webview", "dev:webview", "IS_DEV=true"),
        ("npm: watch:esbuild", "watch:esbuild", "IS_DEV=true"),
        ("npm: watch:esbuild:test", "watch:esbuild:test", variables),
        ("npm: watch:tsc", "watch:tsc", ""),
        ("npm: watch-tests", "watch-tests", ""),
        ("npm: storybook", "storybook", "IS_DEV=true"),
    ] {
        let expected = format!("apps/vscode$ {variables} bun run {script}").replace("  ", " ");
        assert_runs(&cline, name, &expected);
    }
    assert_runs(&cline, "build-sdk", ".$ bun run build:sdk");
    assert_runs(&cline, "build-sdk:debug", ".$ CLINE_SOURCEMAPS=1 bun run build:sdk");
    let steps = named(&cline, "npm: storybook").before.iter().map(|step| step.name.as_str());
    assert_eq!(steps.collect::<Vec<_>>(), ["npm: protos", "npm: build:webview"]);
    assert_eq!(["watch", "watch:test"].map(|name| named(&cline, name).members.len()), [5, 5]);
    assert_blocked(&cline, "tasks: watch-tests", "script `watch`");
    assert_blocked(&cline, "stop", "`${input:terminate}`");
    assert_blocked(&cline, "clean-tmp-user", "background task");

    let scripts = r#"{"scripts": {"watch": "a", "build": "b", "pretest": "c"}}"#;
    let files = [("editors/code/package.json", scripts)];
    let analyzer = list("vscode/rust-analyzer.tasks.json", place, &files).unwrap();
    assert_eq!(analyzer.runs.len(), 7);
    assert_runs(&analyzer, "Build Extension in Background", "editors/code$ npm run watch");
    assert_runs(&analyzer, "Build Extension", "editors/code$ npm run build");
    assert_runs(&analyzer, "Pretest", "editors/code$ npm run pretest");
    for (server, flag) in [("Build Server", ""), ("Build Server (Release)", " --release")] {
        assert_runs(&analyzer, server, &format!(".$ cargo build{flag} --package rust-analyzer"));
        let both = named(&analyzer, &format!("{server} and Extension"));
        assert_eq!(both.members, [server, "Build Extension"]);
    }
}

#[test]
fn vscode_launches() {
    let place = ".vscode/launch.json";
    let Some(gemini) = list("vscode/gemini-cli.launch.json", place, &[]) else { return };
    assert_eq!(gemini.runs.len(), 6);
    assert_runs(&gemini, "Build & Launch CLI", ".$ GEMINI_SANDBOX=false npm run build-and-start");
    let one = ".$ npm run test -w packages -- --no-file-parallelism \
               @/packages/cli/src/ui/components/LoadingIndicator.test.tsx";
    assert_runs(&gemini, "Debug Test File", one);
    assert_notes(&gemini, "Debug Test File", "`--inspect-brk=9229`");
    assert_blocked(&gemini, "Launch Companion VS Code Extension", "`extensionHost`");
    assert_blocked(&gemini, "Attach", "attaches");
    assert_blocked(&gemini, "CLI: Run Current File", "`${file}`");
    assert_blocked(&gemini, "Debug Integration Test File", "`${file}`");

    let jest = list("vscode/jest.launch.json", place, &[]).unwrap();
    assert_runs(&jest, "Jest All", ".$ node @/node_modules/.bin/jest --runInBand");
    assert_blocked(&jest, "Jest Current File", "`${relativeFile}`");

    let go = list("vscode/vscode-go.launch.json", place, &[("extension/tools/generate.go", "")])
        .unwrap();
    assert_runs(&go, "Launch tools/generate", "extension$ %/go-program");
    let build = &named(&go, "Launch tools/generate").before[0];
    assert_eq!(build.command[4], "${afterpass:copy}/extension/tools/generate.go");
    for name in ["Launch Extension", "Launch Extension Tests", "Launch Extension Tests with Gopls"]
    {
        assert_blocked(&go, name, "`extensionHost`");
    }
    let mocha = "extension$ node @/extension/node_modules/mocha/bin/_mocha -u tdd --timeout 5000 \
                 --colors @/extension/out/test/unit";
    assert_eq!(summary(named(&go, "Launch Unit Tests")), mocha);
    assert_blocked(&go, "Launch Unit Tests", "`npm: watch`");
}
