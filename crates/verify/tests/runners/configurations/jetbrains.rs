use std::fs;

use afterpass_protocol::Purpose;
use afterpass_protocol::VerificationStatus::{Failed, NotRun, Passed};

use super::{assert_blocked, assert_notes, assert_runs, named, options, passed, summary};
use crate::project::{Project, assert_says, log};

fn after(name: &str) -> String {
    let step =
        format!("name='RunConfigurationTask' enabled='true' run_configuration_name='{name}'");
    format!("<method v='2'><option {step}/></method>")
}

fn shell(project: &Project, name: &str, line: &str, more: &str) {
    let line = options(&[("SCRIPT_TEXT", line), ("EXECUTE_SCRIPT_FILE", "false")]);
    project.jetbrains(name, "ShConfigurationType", &(line + more));
}

#[test]
fn pytest_gets_its_interpreter_target_and_ignored_env_file() {
    needs!("pytest");
    let tests = "import os, sys, shop
class TestShop:
    def test_settings(self):
        assert (os.environ['MODE'], os.environ['PLACE']) == ('own value', 'from the file')
        assert os.path.basename(os.getcwd()) == 'tests' and sys.flags.bytes_warning
        assert os.path.samefile(os.environ['DATA'], '../lib') and shop.PRICE == 2
    def test_slow(self): assert False
def test_other(): assert False";
    let mut project = Project::new(&[
        (".gitignore", ".idea\n.env\n"),
        ("lib/shop.py", "PRICE = 2"),
        ("tests/test_shop.py", tests),
    ]);
    let python = project.shell("command -v python3");
    let settings = options(&[
        ("SDK_HOME", python.trim()),
        ("IS_MODULE_SDK", "false"),
        ("INTERPRETER_OPTIONS", "-b"),
        ("ENV_FILES", "$PROJECT_DIR$/.env"),
        ("WORKING_DIRECTORY", "$PROJECT_DIR$/tests"),
        ("ADD_SOURCE_ROOTS", "true"),
        ("_new_target", r#""test_shop.TestShop""#),
        ("_new_targetType", r#""PYTHON""#),
        ("_new_additionalArguments", r#""-k \"not slow\"""#),
    ]);
    let text = format!(
        "<component><configuration default='true' type='tests'/>
        <configuration name='Shop' type='tests' factoryName='py.test'><module name='shop'/>{settings}
        <envs><env name='MODE' value='own value'/></envs></configuration></component>"
    );
    let env =
        format!("MODE=file\nPLACE=\"from the file\"\nDATA={}/lib", project.caller.cwd.display());
    project.write(&[
        (".env", &env),
        (".idea/shop.iml", r#"<sourceFolder url="file://$MODULE_DIR$/lib" />"#),
        (".idea/runConfigurations/Shop.xml", ""),
    ]);
    let utf16 =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    fs::write(project.caller.cwd.join(".idea/runConfigurations/Shop.xml"), utf16).unwrap();

    assert_eq!(project.list().runs.len(), 2);
    assert_eq!(passed(&project.choosing(&["Shop"], Passed)), [("Shop", 1)]);
    project.write(&[("lib/shop.py", "PRICE = 3")]);
    project.expect(Failed);
}

#[test]
fn a_compound_runs_go_cargo_and_npm_tests_and_a_program() {
    needs!("go", "cargo", "npm");
    let go = r#"//go:build slow
package price
import ("os"; "testing")
func TestFolder(t *testing.T) { if _, err := os.Stat("go.mod"); err != nil { t.Fatal(err) } }
func TestOther(t *testing.T) { t.Fail() }"#;
    let rust = r#"#[cfg(feature = "x")] #[test] fn mode() { assert_eq!(std::env::var("MODE").unwrap(), "a b"); }
        #[test] fn other() { panic!() }"#;
    let scripts = r#"{"scripts": {"make": "echo 1 > made.js", "test:unit": "node --test"}}"#;
    let mut project = Project::new(&[
        ("go/go.mod", "module example.com/shop\ngo 1.20"),
        ("go/price/a_test.go", go),
        ("go/main.go", "package main\nimport \"os\"\nfunc main() { println(os.Args[1]) }"),
        ("rust/Cargo.toml", "[package]\nname = 'a'\nedition = '2021'\n[features]\nx = []"),
        ("rust/src/lib.rs", rust),
        ("web/package.json", scripts),
        ("web/a.js", "require('node:test')('made', () => require('./made.js'))"),
    ]);
    let test = "<working_directory value='$PROJECT_DIR$/go'/><go_parameters value='-i -tags slow'/>
        <kind value='PACKAGE'/><package value='example.com/shop/price'/><pattern value='^\\QTestFolder\\E$'/>";
    project.jetbrains("Go", "GoTestRunConfiguration", test);
    let program = "<kind value='FILE'/><filePath value='$PROJECT_DIR$/go/main.go'/>
        <parameters value='\"$HOME; *\"'/>";
    project.jetbrains("Program", "GoApplicationRunConfiguration", program);
    let cargo = options(&[
        ("command", "test --lib -- mode"),
        ("workingDirectory", "file://$PROJECT_DIR$/rust"),
        ("allFeatures", "true"),
    ]);
    project.jetbrains(
        "Cargo",
        "CargoCommandRunConfiguration",
        &(cargo + "<envs><env name='MODE' value='a b'/></envs>"),
    );
    let npm = |script: &str| {
        format!(
            "<package-json value='$PROJECT_DIR$/web/package.json'/><command value='run'/>
            <scripts><script value='{script}'/></scripts>"
        )
    };
    let step = format!(
        "<method><option name='NpmBeforeRunTask' enabled='true'>{}</option></method>",
        npm("make")
    );
    project.jetbrains(
        "Web",
        "js.build_tools.npm",
        &(npm("test:unit") + "<arguments value='-- a.js'/>" + &step),
    );
    let members = ["Go", "Cargo", "Web", "Program"].map(|name| format!("<toRun name='{name}'/>"));
    project.jetbrains("All", "CompoundRunConfigurationType", &members.concat());

    let verdict = project.choosing(&["All", "Go"], Passed);
    assert_eq!(passed(&verdict), [("Go", 1), ("Cargo", 1), ("Web", 1), ("Program", 0)]);
    assert!(log(&verdict.verification.runs[3]).ends_with("$HOME; *\n"));
    assert_says(&project.choosing(&["Program"], NotRun), "shows no test");
}

#[test]
fn scripts_run_in_the_copy_after_their_steps() {
    let script = "test \"$(cat ../made) $1 $2\" = 'new a b $HOME' && test \"$3\" -ef .";
    let mut project = Project::new(&[("bin/check.sh", script), ("data", "old")]);
    project.write(&[("data", "new")]);
    let root = project.caller.cwd.display().to_string();
    shell(
        &project,
        "Make",
        &format!("cat '$PROJECT_DIR$/data' | tee \"{root}/made\" $PROJECT_DIR$/too"),
        "",
    );
    let file = options(&[
        ("SCRIPT_PATH", "$PROJECT_DIR$/bin/check.sh"),
        ("SCRIPT_OPTIONS", "\"a b\" $HOME $PROJECT_DIR$/bin"),
        ("INTERPRETER_PATH", "/elsewhere/sh"),
    ]);
    project.jetbrains("Check", "ShConfigurationType", &(file + &after("Make")));
    assert_says(&project.choosing(&["Check"], NotRun), "`Check` succeeded, but");
    project.commit();
    project.write(&[("data", "newer")]);
    project.expect(Failed);
}

#[test]
fn what_cannot_be_honoured_is_named() {
    let mut project = Project::new(&[("pom.xml", ""), ("a.py", "")]);
    let python = |name: &str, settings: &[(&str, &str)], more: &str| {
        let settings = options(&[("SCRIPT_NAME", "$PROJECT_DIR$/a.py")]) + &options(settings);
        project.jetbrains(name, "PythonConfigurationType", &(settings + more));
    };
    python("Macro", &[("PARAMETERS", "$Prompt$")], "");
    python("Path", &[("SDK_HOME", "/opt/absent/python")], "");
    python("Name", &[("SDK_NAME", "Python 2.1 (shop)")], "");
    python("Input", &[("REDIRECT_INPUT", "true")], "");
    python("Folder", &[("WORKING_DIRECTORY", "$PROJECT_DIR$/absent")], "");
    python(
        "Tool",
        &[],
        "<method><option name='ToolBeforeRunTask' enabled='true' actionId='fmt'/></method>",
    );
    python("Option", &[("PARENT_ENVS", "false"), ("NOVEL", "1"), ("UNUSED", "")], "");
    python("Remote", &[], "<target name='docker'/>");
    shell(&project, "One", "true", &after("Two"));
    shell(&project, "Two", "true", &after("One"));
    shell(&project, "Orphan", "true", &after("Gone"));
    shell(&project, "Late", "true", &after("Macro"));
    project.jetbrains("Docker", "docker-deploy", "");
    project.jetbrains("Group", "CompoundRunConfigurationType", "<toRun name='Group'/>");
    let jdk = [
        ("ALTERNATIVE_JRE_PATH_ENABLED", "true"),
        ("ALTERNATIVE_JRE_PATH", "zulu-3"),
        ("MAIN_CLASS_NAME", "A"),
    ];
    project.jetbrains("Jdk", "Application", &options(&jdk));
    project.jetbrains(
        "Rust",
        "CargoCommandRunConfiguration",
        &options(&[("command", "+0.1 test")]),
    );

    let list = project.list();
    for (name, words) in [
        ("Macro", "`$Prompt$`"),
        ("Path", "interpreter `/opt/absent/python`"),
        ("Name", "`Python 2.1 (shop)`"),
        ("Input", "input from a file"),
        ("Folder", "starts in absent"),
        ("Tool", "step `fmt`"),
        ("Remote", "another machine"),
        ("One", "cycle (One -> Two -> One)"),
        ("Orphan", "needs `Gone`"),
        ("Late", "`Macro`. That step uses the macro"),
        ("Docker", "type `docker-deploy`"),
        ("Group", "cycle (Group -> Group)"),
        ("Jdk", "JDK `zulu-3`"),
        ("Rust", "toolchain `0.1`"),
    ] {
        assert_blocked(&list, name, words);
        let verdict = project.choosing(&[name], NotRun);
        assert_says(&verdict, words);
        assert!(verdict.verification.runs.is_empty());
    }
    assert_runs(&list, "Option", ".$ python3 @/a.py");
    assert_notes(&list, "Option", "asks to inherit none");
    assert_says(&project.choosing(&["Option"], NotRun), "without its `NOVEL`, which");
}

#[test]
fn other_kinds_become_their_commands() {
    let project = Project::new(&[
        (".gitignore", "node_modules\n"),
        ("web/src/a.test.ts", ""),
        ("web/node_modules/.bin/jest", ""),
        ("web/node_modules/.bin/vitest", ""),
        ("tests/test_a.py", ""),
        ("pom.xml", "<module>api</module>"),
        ("api/pom.xml", ""),
        ("plugin.env", "A=file\nB=${A}s"),
        ("api/.run/Nested.xml", "<component><configuration name='Nested' type='ShConfigurationType'>
            <option name='SCRIPT_TEXT' value='mvn -f $PROJECT_DIR$/api/pom.xml test'/></configuration></component>"),
    ]);
    let web = "<working-dir value='$PROJECT_DIR$/web'/>";
    let one = "<scope-kind value='TEST'/><test-file value='$PROJECT_DIR$/web/src/a.test.ts'/>
        <test-names><test-name value='cart'/><test-name value='sum (net)'/></test-names>
        <node-options value='--no-warnings'/><jest-options value='--watch --ci'/>";
    project.jetbrains("Jest", "JavaScriptTestRunnerJest", &format!("{web}{one}"));
    let folder = "<scope-kind value='DIRECTORY'/><test-directory value='$PROJECT_DIR$/web/src'/>";
    project.jetbrains("Vitest", "JavaScriptTestRunnerVitest", &format!("{web}{folder}"));
    let plugin = format!(
        "<envs><env name='A' value='own'/></envs><EXTENSION ID='net.ashald.envfile'>{}<ENTRIES>
        <ENTRY IS_ENABLED='true' PARSER='runconfig'/><ENTRY IS_ENABLED='true' PARSER='env' PATH='plugin.env'/>
        </ENTRIES></EXTENSION>",
        options(&[("IS_ENABLED", "true"), ("IS_SUBST", "true")])
    );
    let target =
        options(&[("_new_target", r#""$PROJECT_DIR$/tests""#), ("_new_targetType", r#""PATH""#)]);
    project.jetbrains("Unit", "tests factoryName='Unittests'", &(target + &plugin));
    let maven = "<MavenSettings><option name='myRunnerParameters'><MavenRunnerParameters>
        <option name='goals'><list><option value='verify'/></list></option>
        <option name='profilesMap'><map><entry key='ci' value='true'/><entry key='dev' value='false'/></map></option>
        <option name='workingDirPath' value='$PROJECT_DIR$/api'/></MavenRunnerParameters></option></MavenSettings>";
    project.jetbrains("Maven", "MavenRunConfiguration", maven);
    let spring = options(&[("SPRING_BOOT_MAIN_CLASS", "a.App"), ("ACTIVE_PROFILES", "dev,local")]);
    project.jetbrains(
        "Boot",
        "SpringBootApplicationConfigurationType",
        &(spring + "<module name='api'/>"),
    );

    let list = project.list();
    let jest = "web$ NODE_OPTIONS=--no-warnings @/web/node_modules/.bin/jest --watchAll=false \
                [--testNamePattern=^ ?cart sum \\(net\\)$] --runTestsByPath @/web/src/a.test.ts --ci";
    assert_runs(&list, "Jest", jest);
    assert_runs(&list, "Vitest", "web$ @/web/node_modules/.bin/vitest run src/");
    assert_runs(&list, "Unit", "tests$ A=file B=files python3 -m unittest discover -s @/tests");
    assert_runs(&list, "Maven", ".$ mvn --batch-mode --projects api --also-make verify -Pci,!dev");
    assert_runs(&list, "Nested", ".$ mvn -f @/api/pom.xml test");
    let boot = named(&list, "Boot");
    assert!(summary(boot).ends_with("-Dspring.profiles.active=dev,local a.App"), "{boot:?}");
    assert_eq!((boot.purpose, boot.timeout_seconds), (Purpose::Application, 60.0));
    assert_eq!(boot.profile.as_deref(), Some("dev,local"));
    assert_eq!(named(&list, "Maven").profile.as_deref(), Some("ci,!dev"));
}
