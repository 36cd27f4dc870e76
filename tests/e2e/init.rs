use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::sandbox::{Output, Sandbox, each};
use crate::shop::{CONFIG, shop, shop_without_tests};

const EVERYTHING: &str = "init --mcp claude,codex,cursor --hook claude,codex,cursor";

fn parsed(sandbox: &Sandbox, file: &str) -> Value {
    serde_json::from_str(&sandbox.read(file)).unwrap()
}

#[test]
fn the_policy_goes_to_the_root_and_changes_no_result() {
    let sandbox = shop_without_tests().litter();
    sandbox.write("deep/notes.md", "Notes\n");
    let before = sandbox.json("check", 1);
    sandbox.run("-C deep init").exits(0).prints("Created  afterpass.toml");

    assert!(sandbox.read("afterpass.toml").contains("# [rules]"));
    let after = sandbox.json("check", 1);
    assert_eq!((&after["findings"], &after["loosened"]), (&before["findings"], &json!([])));
    assert!(!sandbox.path(".mcp.json").exists());
}

#[test]
fn each_agent_gets_its_entries_once() {
    let sandbox = shop();
    assert_eq!(each(&sandbox.json(EVERYTHING, 0)["files"], "action")[..6], ["created"; 6]);
    assert_eq!(sandbox.read("afterpass.toml"), CONFIG);

    let server = |args| json!({"mcpServers": {"afterpass": {"type": "stdio", "command": "afterpass", "args": args}}});
    assert_eq!(parsed(&sandbox, ".mcp.json"), server(json!(["mcp"])));
    let in_workspace = json!(["-C", "${workspaceFolder}", "mcp"]);
    assert_eq!(parsed(&sandbox, ".cursor/mcp.json"), server(in_workspace));
    let codex = "[mcp_servers.afterpass]\ncommand = \"afterpass\"\nargs = [\"mcp\"]\n";
    assert!(sandbox.read(".codex/config.toml").starts_with(codex));
    for (agent, file) in [("claude", ".claude/settings.json"), ("codex", ".codex/hooks.json")] {
        let command = format!("afterpass hook stop --agent {agent}");
        let hook = json!({"type": "command", "command": command, "timeout": 120});
        assert_eq!(parsed(&sandbox, file), json!({"hooks": {"Stop": [{"hooks": [hook]}]}}));
    }
    let hook = json!({"command": "afterpass hook stop --agent cursor", "timeout": 120});
    let expected = json!({"version": 1, "hooks": {"stop": [hook]}});
    assert_eq!(parsed(&sandbox, ".cursor/hooks.json"), expected);

    let before = sandbox.everything();
    assert_eq!(each(&sandbox.json(EVERYTHING, 0)["files"], "action"), ["kept"; 7]);
    assert_eq!(sandbox.everything(), before);
}

#[test]
fn what_is_in_a_file_stays() {
    let sandbox = shop();
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let head = "{\n\t// Ours.\n\t\"z\": 1.50,\n\t\"hooks\": {\n\t\t\"stop\": [\n\t\t\t{ \"command\": \"./é\" }";
    let tail = "\n\t\t]\n\t},\n\t\"version\": 1\n}";
    sandbox.write("shared.json", windows(&format!("{head}{tail}")));
    fs::set_permissions(sandbox.path("shared.json"), fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(sandbox.path(".cursor")).unwrap();
    symlink("../shared.json", sandbox.path(".cursor/hooks.json")).unwrap();
    let codex = "# Ours.\nmodel   = 'x'\n[mcp_servers.other]\ncommand = 'y' # why";
    sandbox.write(".codex/config.toml", windows(codex));

    sandbox.run(EVERYTHING).exits(0).prints("(a link to shared.json)");
    let added = ",\n\t\t\t{\n\t\t\t\t\"command\": \"afterpass hook stop --agent cursor\",\n\t\t\t\t\"timeout\": 120\n\t\t\t}";
    assert_eq!(sandbox.read("shared.json"), windows(&format!("{head}{added}{tail}")));
    assert!(sandbox.path(".cursor/hooks.json").is_symlink());
    assert_eq!(sandbox.path("shared.json").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    let start = windows(&format!("{codex}\n\n[mcp_servers.afterpass]\ncommand = \"afterpass\"\n"));
    assert!(sandbox.read(".codex/config.toml").starts_with(&start));
}

#[test]
fn every_spelling_of_a_toml_table_can_be_added_to() {
    let sandbox = shop();
    for servers in [" = {}", " = { a = { command = 'a' } }", ".a.command = 'a'"] {
        sandbox.write(".codex/config.toml", format!("mcp_servers{servers}\n[features]\n"));
        for action in ["updated", "kept"] {
            assert_eq!(sandbox.json("init --mcp codex", 0)["files"][1]["action"], action);
        }
    }
}

#[test]
fn entries_that_the_user_adjusted_stay() {
    let sandbox = shop();
    sandbox.write(".mcp.json", r#"{"mcpServers": {"afterpass": {"command": "/opt/afterpass"}}}"#);
    let hook = json!({"command": "/opt/afterpass hook stop --agent claude --fail-on high"});
    sandbox.write(
        ".claude/settings.json",
        json!({"hooks": {"Stop": [{"hooks": [hook]}]}}).to_string(),
    );
    let before = sandbox.everything();
    sandbox.run("init --mcp claude --hook claude").exits(0);
    assert_eq!(sandbox.everything(), before);
}

#[test]
fn one_bad_file_means_that_nothing_is_written() {
    let cases: [(&str, &[u8], &str); 8] = [
        (".cursor/hooks.json", b"{\n\"a\": 1\n\"b\": 2}", ".cursor/hooks.json:2: "),
        (".cursor/hooks.json", b"{\"hooks\": {\n\"stop\": {}}}", ":2: `stop` must hold a list"),
        (".claude/settings.json", b"[]", ":1: the file must hold an object"),
        (
            ".mcp.json",
            b"{\"mcpServers\": {},\n\"mcpServers\": {}}",
            ":2: `mcpServers` appears twice",
        ),
        (".mcp.json", b"\xff\xfe{\0}\0", ".mcp.json:1: it is not UTF-8"),
        (".codex/config.toml", b"a = 1\n\nb = \n", ".codex/config.toml:3: "),
        (".codex/config.toml", b"\nmcp_servers = 1\n", ":2: `mcp_servers` must hold a table"),
        (".codex", b"", "could not read .codex/config.toml"),
    ];
    for (file, content, message) in cases {
        let sandbox = shop_without_tests();
        sandbox.write(file, content);
        let before = sandbox.everything();
        sandbox.run(EVERYTHING).refuses(message).refuses("Nothing was written.");
        assert_eq!(sandbox.everything(), before);
    }
}

#[test]
fn it_says_what_is_left_to_do() {
    let sandbox = shop();
    let folders = Vec::from_iter(std::env::split_paths(&std::env::var_os("PATH").unwrap()));
    let mut folders =
        Vec::from_iter(folders.into_iter().filter(|it| !it.join("afterpass").exists()));
    let init = |folders: &[_]| {
        let path = std::env::join_paths(folders).unwrap();
        Output::of(sandbox.command("init --hook codex").env("PATH", path)).exits(0)
    };
    init(&folders)
        .prints("Put `afterpass` on the PATH")
        .prints("trust the stop hook under `/hooks`");
    folders.push(std::path::Path::new(env!("CARGO_BIN_EXE_afterpass")).parent().unwrap().into());
    assert!(!init(&folders).stdout.contains("Left for you"));
}
