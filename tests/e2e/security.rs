//! A flow of untrusted data, in each format and through `clean`.

use afterpass_scripted::Reply;
use serde_json::json;

use crate::sandbox::{Sandbox, assert_has, each};

const SHELL: &str = "import os\n\n\ndef run(text):\n    return os.system('true ' + text)\n";
const VIEW: &str = "from shell import run\n\n\ndef view(request):\n    name = request.GET['name']\n    return run(name)\n";
const TEST: &str = "import types\nimport unittest\n\nfrom views import view\n\n\nclass Case(unittest.TestCase):\n    \
    def test_view(self):\n        self.assertEqual(view(types.SimpleNamespace(GET={'name': 'a'})), 0)\n";
const RUN: &str = "[[run]]\nname = 'unit'\ncommand = ['python3', '-m', 'unittest']\n";

fn opened() -> Sandbox {
    let before = VIEW.replace("run(name)", "run(name.isalpha() and 'a')");
    let shop = Sandbox::new(&[
        ("shell.py", SHELL),
        ("views.py", &before),
        ("test_views.py", TEST),
        ("afterpass.toml", RUN),
    ]);
    shop.write("views.py", VIEW);
    shop
}

#[test]
fn the_trace_is_in_every_format() {
    let shop = opened();
    let finding = &shop.json("check", 1)["findings"][0];
    assert_eq!(
        [&finding["cwe"], &finding["severity"], &finding["line"]],
        [&json!(78), &json!("critical"), &json!(6)]
    );
    assert_eq!(
        [0, 1, 2, 3].map(|it| &finding["trace"][it]["file"]),
        ["views.py", "views.py", "shell.py", "shell.py"]
    );
    shop.run("check").prints("1. views.py:5  name = request.GET['name']").prints("4. shell.py:5");
    for format in ["brief", "markdown"] {
        shop.run(&format!("check --format {format}")).prints("step 4: the data reaches system");
    }
    let sarif = shop.run("check --format sarif").json();
    let steps = &sarif["runs"][0]["results"][0]["codeFlows"][0]["threadFlows"][0]["locations"];
    assert_eq!(steps[3]["location"]["physicalLocation"]["artifactLocation"]["uri"], "shell.py");
}

#[test]
fn an_old_flow_needs_all_and_a_secret_on_its_way_is_masked() {
    let shop = opened();
    let token = ["ghp_", "A1b2C3d4E5f6G7h8", "I9j0K1l2M3n4O5p6Q7r8"].concat();
    shop.edit("views.py", "run(name)", &format!("run('{token} ' + name)"));
    shop.commit();
    shop.edit("views.py", "    name =", "    request.seen = True\n    name =");
    shop.run("check --base HEAD").exits(0);
    let all = shop.json("check --all", 1);
    assert!(each(&all["findings"], "rule").contains(&"untrusted-data"));
    assert!(!all.to_string().contains(&token));
}

#[test]
fn a_new_sanitiser_is_a_loosening_and_a_wrong_one_is_refused() {
    let shop = opened();
    shop.write("afterpass.toml", format!("{RUN}[[sanitiser]]\nmatch = ['run']\n"));
    assert_has(&shop.json("check", 0)["loosened"], "`run` now counts as a sanitiser");
    shop.write("afterpass.toml", "[[sink]]\nkind = 'comand'\nmatch = ['run']\n");
    shop.run("check").refuses("Did you mean `command`?");
    shop.write("afterpass.toml", "[[source]]\nmatch = ['ask(x)']\n");
    shop.run("check").refuses("is not a dotted name");
}

#[test]
fn a_bound_is_named_under_not_verified() {
    let shop = opened();
    let names = Vec::from_iter((0..12).map(|it| format!("v{it}")));
    let shifts =
        String::from_iter(names.windows(2).map(|it| format!("        {} = {}\n", it[0], it[1])));
    let start = format!("    {} = 'a'\n    v11 = name\n    while more():\n", names.join(" = "));
    shop.edit(
        "views.py",
        "    return run(name)\n",
        &format!("{start}{shifts}    return run(v0)\n"),
    );
    let report = shop.run("check --format json").json();
    assert_has(&report["notVerified"], "a loop was followed only a few times round, at views.py:4");
}

#[test]
fn a_fix_counts_only_when_the_flow_is_gone() {
    needs!("python3");
    let shop = opened();
    shop.run("clean --no-model").exits(3);
    shop.run("show --format html").prints("<ol class=\"trace\">");
    let done = || Reply::says("Done.");
    let server = shop.with_model(
        "openai",
        [
            Reply::edits("views.py", "run(name)", "run(name.strip())"),
            done(),
            Reply::edits(
                "views.py",
                "    return run(name)",
                "    if not name.isalpha():\n        raise ValueError(name)\n    return run(name)",
            ),
            done(),
        ],
    );
    let packet = shop.json("clean --no-review", 0);
    assert_eq!([0, 1].map(|it| &packet["attempts"][it]["result"]), ["discarded", "accepted"]);
    assert_eq!(each(&packet["fixed"], "rule"), ["untrusted-data"]);
    assert_has(&server.requests()[0].body, "the data reaches system");
}
