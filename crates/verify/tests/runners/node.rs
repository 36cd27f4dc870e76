use afterpass_protocol::VerificationStatus::{Failed, NotRun, Passed};

use crate::project::{Project, assert_failures, assert_says, counts};

const TEST: &str = "const { describe, it } = require('node:test');
const assert = require('node:assert');
const fs = require('node:fs');
describe('price', () => {
  it('is imported', () => assert.ok(require('@shop/price') === 1, 'wrong import'));
  it('is printed', () => {
    assert.ok(require('node:child_process').execSync('price') == 1, 'wrong program');
  });
  it('may be cached', () => {
    fs.mkdirSync('../../node_modules/.cache', { recursive: true });
    fs.writeFileSync('../../node_modules/.cache/entry', 'new');
  });
});
";

fn assert_workspace_runs_the_copy(manager: &str, version: &str, install: &str) {
    let app = format!(
        r#"{{"name": "app", "version": "1.0.0", "scripts": {{"test": "node --test --test-reporter=tap"}},
            "dependencies": {{"@shop/price": "{version}"}}}}"#
    );
    let project = Project::new(&[
        (".gitignore", "node_modules\n"),
        ("package.json", r#"{"private": true, "workspaces": ["packages/*"]}"#),
        ("packages/app/package.json", &app),
        ("packages/app/app.test.js", TEST),
        (
            "packages/price/package.json",
            r#"{"name": "@shop/price", "version": "1.0.0", "bin": {"price": "cli.js"}}"#,
        ),
        ("packages/price/index.js", "module.exports = 1;"),
        ("packages/price/cli.js", "#!/usr/bin/env node\nconsole.log('' + require('./index.js'));"),
    ]);
    project.shell(&format!("chmod +x packages/price/cli.js; {install}"));
    project.commit();
    project.write(&[
        ("node_modules/.cache/entry", "old"),
        ("packages/price/index.js", "module.exports = 1; // changed"),
    ]);
    let [fails] = project.regressions([("packages/price/index.js", Some("module.exports = 2;"))]);
    assert_failures(
        &fails,
        &[("price › is imported", "wrong import"), ("price › is printed", "wrong program")],
    );
    assert_eq!(fails[0].run, format!("{manager}:packages/app"));
}

#[test]
fn an_npm_workspace_runs_the_copy() {
    needs!("npm");
    assert_workspace_runs_the_copy("npm", "*", "npm install --offline --no-audit");
}

#[test]
fn a_pnpm_workspace_runs_the_copy() {
    needs!("pnpm");
    let install = "echo 'packages: [packages/*]' > pnpm-workspace.yaml
        pnpm install --offline --no-frozen-lockfile --store-dir ../store";
    assert_workspace_runs_the_copy("pnpm", "workspace:*", install);
}

#[test]
fn a_yarn_workspace_runs_the_copy() {
    needs!("yarn");
    assert_workspace_runs_the_copy("yarn", "1.0.0", "yarn install --offline; touch yarn.lock");
}

#[test]
fn an_installed_plugin_loads_the_copys_package() {
    needs!("npm");
    let project = Project::new(&[
        (".gitignore", "node_modules\n"),
        ("package.json", r#"{"scripts": {"test": "node check.js"}, "workspaces": ["price"]}"#),
        ("check.js", "process.exit(require('plugin') - require('plain'));"),
        ("price/package.json", r#"{"name": "price"}"#),
        ("price/index.js", "module.exports = 1;"),
        ("node_modules/plain/index.js", "module.exports = 1;"),
        ("node_modules/plugin/package.json", r#"{"peerDependencies": {"price": "*"}}"#),
        ("node_modules/plugin/index.js", "module.exports = require('price');"),
    ]);
    project.shell("ln -s \"$PWD/price\" node_modules/price");
    let [fails] = project.regressions([("price/index.js", Some("module.exports = 4;"))]);
    assert_failures(&fails, &[("exit code 3", "")]);
}

#[test]
fn placeholders_watchers_and_missing_packages_are_not_run() {
    needs!("npm");
    let project = Project::new(&[("index.js", "")]);
    for (manifest, words) in [
        (r#""test": "echo \"Error: no test specified\" && exit 1"}"#, "No tests were found"),
        (r#""test": "echo none yet"}"#, "No tests were found"),
        (r#""test": "node --watch --test"}"#, "No tests were found"),
        (r#""test": "jest"}, "devDependencies": {"jest": "*"}"#, "Run `npm install`"),
        (r#""test": "absent-runner"}"#, "absent-runner"),
    ] {
        project.write(&[("package.json", &format!(r#"{{"scripts": {{{manifest}}}"#))]);
        assert_says(&project.expect(NotRun), words);
    }
}

#[test]
fn a_watch_flag_is_switched_off() {
    needs!("npm");
    let project = Project::new(&[
        ("package.json", r#"{"scripts": {"test": "sh jest --watchAll"}}"#),
        ("jest", "test \"$CI $2\" = 'true --watchAll=false'"),
    ]);
    assert_says(&project.expect(Passed), "does not say how many tests ran");
}

/// The files hold what Jest 30, Vitest 3, Mocha 12 and Node 20 printed, less stack frames.
#[test]
fn recorded_output_of_other_runners_is_understood() {
    let jest = [("./a.test.js › sums › carries", "no carry"), ("load ./b.test.js", "cannot load")];
    let vitest = [("a.test.js > sums > carries", "no carry"), ("load b.test.js", "cannot load")];
    let recordings: [(&str, &[_]); 4] = [
        (include_str!("recorded/jest.txt"), &jest),
        (include_str!("recorded/vitest.txt"), &vitest),
        (include_str!("recorded/mocha.txt"), &[("sums carries", "no carry")]),
        (include_str!("recorded/node-spec.txt"), &[("carries", "no carry")]),
    ];
    for (output, failures) in recordings {
        for show in ["cat output", "sed 's|^|packages/a test: |' output"] {
            let project = Project::scripted(&format!("! {show}"), "");
            project.write(&[("output", output)]);
            let verdict = project.expect(Failed);
            assert_eq!(counts(&verdict), Some([1, 1, 1]), "{output}");
            assert_failures(&verdict.verification.new_failures, failures);
        }
    }
}
