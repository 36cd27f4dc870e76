//! What never reaches a model, and what never reaches the project's code.

use afterpass_scripted::{Reply, Server};
use serde_json::json;

use super::*;
use crate::sandbox::Output;
use crate::shop::{CONFIG, shop_with, test_module};

#[test]
fn secrets_and_hidden_files_reach_no_model_by_any_tool() {
    needs!("python3");
    let (token, key) = (format!("ghp_{}", "T0k".repeat(12)), "MIIEvQ/Key+".repeat(6));
    let settings = format!(
        "TOKEN = '{token}'\nURL = 'db://app:hunter2@db/shop'\nKEY = '''-----BEGIN PRIVATE KEY-----\n{key}\n-----END PRIVATE KEY-----'''\n"
    );
    let plans = "def load_plans():\n    return 'the merger closes on Friday'\n";
    let files = [
        ("settings.py", &*settings),
        ("README.md", &token),
        (".env", "PIN=pin-20481024\n"),
        (".agentignore", "vault/"),
        ("vault/plans.py", plans),
    ];
    in_both_apis(|api| {
        let shop = shop_with(&files).swallow_errors();
        shop.write("vault/plans.py", format!("{plans}# and the merger is with Example\n"));
        let leak = test_module(
            &[],
            &[
                "self.fail(open('.env').read() + open('vault/plans.py').readlines()[1] + open('settings.py').read())",
            ],
        );
        let server = shop.with_model(
            api,
            [
                Reply::calls(
                    "read_file",
                    json!({"path": "settings.py", "start_line": 4, "end_line": 4}),
                ),
                Reply::calls("read_file", json!({"path": "settings.py"})),
                Reply::calls("read_file", json!({"path": "./.env"})),
                Reply::calls("read_file", json!({"path": "x/../Vault/plans.py"})),
                Reply::calls("search", json!({"pattern": "mer.er|hunt.r|PIN|ghp_|MIIE"})),
                Reply::calls("symbol_facts", json!({"symbol": "load_plans"})),
                Reply::calls("write_file", json!({"path": "test_leak.py", "content": leak})),
                Reply::calls("run_tests", json!({})),
            ],
        );
        shop.clean(&format!("--max-attempts 2 --task {token}"));
        let sent =
            String::from_iter(server.requests().iter().map(|request| request.body.to_string()));
        for secret in ["T0kT0k", "MIIEvQ", "hunter2", "20481024", "merger"] {
            assert!(!sent.contains(secret), "{secret} was sent");
        }
        let told = told(&server);
        assert!(
            told[2].contains("db://app:***@db")
                && told[5] == "Nothing was found."
                && told[8].contains("`failed`"),
            "{told:?}"
        );
    });
}

#[test]
fn the_projects_code_sees_no_key_and_a_repository_chooses_no_model() {
    needs!("python3");
    let test = test_module(&["os"], &["self.assertNotIn('a-key-for-the-model', str(os.environ))"]);
    let shop = shop_with(&[("test_extra.py", &test)]).swallow_errors();
    let server = Server::playing([fix()]).unwrap();
    shop.configure(&(server.settings("flagship", "openai") + "key-env = 'MODEL_PHRASE'"));
    let variables =
        [("MODEL_PHRASE", "a-key-for-the-model"), ("ITS_COPY", "Bearer a-key-for-the-model")];
    for command in ["verify", "clean"] {
        let report = Output::of(shop.command(&format!("{command} --format json")).envs(variables))
            .exits(0)
            .json();
        assert_eq!(report["verification"]["alreadyFailing"], json!([]));
    }
    let stored = String::from_iter(
        shop.state_files("").iter().filter_map(|it| std::fs::read_to_string(it).ok()),
    );
    assert!(stored.contains("raise ValueError") && !stored.contains("Bearer a-key"));

    shop.configure("");
    shop.write("afterpass.toml", format!("{CONFIG}{}", server.settings("flagship", "openai")));
    shop.run("clean").refuses("a repository cannot set `models`");
}
