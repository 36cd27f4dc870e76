//! An installed coding agent in place of a model.

use serde_json::json;

use super::*;
use crate::sandbox::Output;
use crate::shop::shop_with;

const FIX: &str = "sed 's/        pass/        raise/' shop.py > new && mv new shop.py\n";

impl Sandbox {
    /// It can leave word in `$NOTES`.
    fn with_agent(&self, script: &str, settings: &str) {
        std::fs::create_dir_all(self.outside("notes")).unwrap();
        std::fs::write(self.outside("notes/agent.sh"), format!("NOTES=$SANDBOX/notes\n{script}"))
            .unwrap();
        self.configure(&format!(
            "[agent]\ncommand = ['sh', '{}']\n{settings}",
            self.outside("notes/agent.sh").display()
        ));
    }

    fn note(&self, name: &str) -> String {
        std::fs::read_to_string(self.outside("notes").join(name)).unwrap()
    }
}

#[test]
fn an_agent_gets_a_brief_a_copy_and_its_key_and_its_usage_is_read_afterwards() {
    needs!("python3");
    let files = [(".env", "PIN=1"), (".claude/settings.json", "{}"), (".claude/notes.md", "")];
    let shop = shop_with(&files).swallow_errors();
    let result = json!({"type": "result", "result": "Raised.", "total_cost_usd": 0.25, "usage": {"input_tokens": 900, "output_tokens": 100}});
    let script = format!(
        "cat > $NOTES/brief; find . -type f > $NOTES/files; echo \"$ANTHROPIC_API_KEY $*\" > $NOTES/start\n\
         {FIX}mkdir __pycache__; touch __pycache__/x.pyc; echo '{result}'"
    );
    shop.with_agent(&script, "preset = 'claude'");
    let mut clean = shop.command("clean --cost-budget 2 --format json");
    let packet = Output::of(clean.env("ANTHROPIC_API_KEY", "the-agents-own-key")).exits(0).json();
    assert_eq!(json!([packet["spent"]["tokens"], packet["spent"]["costUsd"]]), json!([1000, 0.25]));
    assert_eq!(
        (of_attempts(&packet, "route"), of_attempts(&packet, "summary")),
        (vec!["agent"], vec!["Raised."])
    );
    assert_has(&packet["notVerified"], "can only be read afterwards");
    assert!(shop.note("brief").contains("Fix swallowed-error at shop.py:14"));
    assert!(
        shop.note("files").contains("shop.py")
            && !shop.note("files").contains(".env")
            && !shop.note("files").contains("settings")
    );
    assert!(
        shop.note("start").starts_with("the-agents-own-key --print")
            && shop.note("start").ends_with("--max-budget-usd 2.0000\n")
    );
}

#[test]
fn an_agents_patch_faces_the_same_checks() {
    needs!("python3");
    let shop = shop_with(&[("other.py", "")]).swallow_errors();
    let before = shop.everything();
    for (script, reason) in [
        ("echo 'x = 1' > other.py", "scope"),
        ("rm other.py", "scope"),
        ("mv shop.py store.py", "scope"),
        ("echo 'PIN=2' > .env", "scope"),
        ("ln -s /etc/passwd test_link.py", "scope"),
        ("echo >> afterpass.toml", "scope"),
        ("sed s/sum/max/ shop.py > new && mv new shop.py", "attempts"),
        ("echo 'QUESTION: Raise?'; echo 'OPTION: yes'", "business-rule"),
    ] {
        shop.with_agent(&format!("{FIX}{script}"), "");
        let packet = shop.clean("--max-attempts 1");
        assert_eq!(
            (&packet["stopReason"], &packet["patch"]),
            (&json!(reason), &json!("")),
            "{script}"
        );
    }
    shop.with_agent(&format!("{FIX}echo x >> $SANDBOX/repository/shop.py; true"), "");
    let packet = shop.clean("");
    assert!(packet["verification"]["runs"][0]["sandbox"] == "none" || shop.everything() == before);
}

#[test]
fn an_agent_that_fails_hangs_or_overspends_is_stopped() {
    needs!("python3");
    let shop = swallowing();
    shop.with_agent("echo 'Please log in' >&2; exit 1", "");
    assert_has(&shop.clean("")["stops"], "`sh` exited with 1: Please log in");
    shop.configure("[agent]\ncommand = ['no-such-agent']");
    assert_has(&shop.clean("")["stops"], "`no-such-agent` is not installed");
    shop.with_agent("sleep 600", "");
    assert_eq!(shop.clean("--time-budget 4s")["stopReason"], "time-budget");
    shop.with_agent(r#"echo '{"type":"turn.completed","usage":{"input_tokens":9000}}'"#, "");
    let packet = shop.clean("--token-budget 5000");
    assert_stops(&packet, &["token-budget"]);
    assert_eq!(of_attempts(&packet, "result"), ["no-change"]);
}

#[test]
fn an_ignored_file_that_an_agent_leaves_makes_no_test_pass() {
    needs!("python3");
    let shop = shop_with(&[(".gitignore", "local.py")]).swallow_errors();
    let import = "echo 'SIZE = 0' > local.py; sed 's/sum(prices)/sum(prices, __import__(\"local\").SIZE)/' shop.py > new && mv new shop.py";
    shop.with_agent(&format!("{FIX}{import}"), "");
    assert_has(&shop.clean("--max-attempts 1")["attempts"][0]["failures"], "No module named");
    shop.with_agent("true", "");
    assert_stops(&shop.clean("--cost-budget 1"), &["cost-budget"]);
}
