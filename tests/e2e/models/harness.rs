//! The prompt, the tools, the router and the memory.

use std::fs;
use std::io::{Read, Write};

use afterpass_scripted::{Quirk, Reply, Server};
use rustix::process::Signal;
use serde_json::json;

use super::*;
use crate::held::finish;
use crate::sandbox::eventually;
use crate::shop::shop_with;

#[test]
fn a_fix_is_verified_explained_and_paid_for() {
    needs!("coverage");
    in_both_apis(|api| {
        for stream in [true, false] {
            let shop = swallowing().litter();
            let edit = json!({"path": "shop.py", "old": SWALLOW, "new": RAISE, "reason": "Callers must see bad input."});
            let replies = [
                Reply::calls("read_file", json!({"path": "shop.py"})),
                Reply::calls("edit_file", edit),
            ];
            let server = Server::playing(replies).unwrap();
            let price = "price = { input = 3.0, cached = 0.3, output = 15.0 }";
            shop.configure(&format!(
                "{}stream = {stream}\n{price}",
                server.settings("flagship", api)
            ));
            let before = shop.everything();
            let packet = shop.clean("");
            assert_stops(&packet, &[]);
            assert_eq!(shop.everything(), before);
            assert_eq!(crate::sandbox::each(&packet["routing"], "route"), ["flagship", "tool"]);

            let billed = Vec::from_iter(server.requests().iter().map(|request| request.billed));
            let sum =
                |part: fn(&afterpass_scripted::Usage) -> u64| billed.iter().map(part).sum::<u64>();
            let (input, cached, output) =
                (sum(|it| it.input), sum(|it| it.cached), sum(|it| it.output));
            let spent = &packet["spent"];
            assert_eq!(
                json!([spent["tokens"], spent["cachedTokens"], spent["estimated"]]),
                json!([input + output, cached, false])
            );
            let cost =
                ((input - cached) as f64 * 3.0 + cached as f64 * 0.3 + output as f64 * 15.0) / 1e6;
            assert!(cached > 0 && (spent["costUsd"].as_f64().unwrap() - cost).abs() < 1e-9);
            assert_eq!(packet["attempts"][0]["contextTokens"], billed[0].input);

            if stream && api == "openai" {
                let screen = shop.run("show").exits(0).stdout;
                let rows = screen.lines().filter(|line| !line.starts_with("Spent"));
                assert_screen!("show_with_model", Vec::from_iter(rows).join("\n"));
            }
            shop.run("apply").exits(0);
            assert!(
                shop.read("shop.py").ends_with(RAISE) && !shop.read("shop.py").contains("DEBUG")
            );
        }
    });
}

#[test]
fn the_prefix_never_changes_and_each_request_extends_the_last() {
    needs!("python3");
    in_both_apis(|api| {
        let guides = [("AGENTS.md", "Raise early."), ("README.md", &"A shop.\n".repeat(9000))];
        let shop = shop_with(&guides).swallow_errors();
        let read = || Reply::calls("read_file", json!({"path": "shop.py"}));
        let side = Reply::calls("delegate", json!({"question": "Who calls load?"}));
        let server =
            shop.with_model(api, [read(), read(), futile("Sums"), done(), side, done(), fix()]);
        assert_stops(&shop.clean(""), &[]);

        let requests = server.requests();
        assert!(requests.iter().all(|it| it.prefix() == requests[0].prefix()));
        for part in [
            "Raise early.",
            "A shop.",
            "Branch: work",
            "M shop.py",
            "unit: python3 -m unittest",
            "Work",
        ] {
            assert_has(&requests[0].prefix(), part);
        }
        assert!(requests[0].prefix().to_string().len() < 13_000);
        assert!(requests[..4].windows(2).all(|it| it[1].messages().starts_with(&it[0].messages())));
        let marks = requests[3].body.to_string().matches("\"cache_control\"").count();
        assert_eq!(marks, if api == "anthropic" { 2 } else { 0 });
        let told = told(&server);
        assert!(told[1].contains("12|    try:") && told[2].starts_with("The same as"), "{told:?}");
        assert_eq!(requests[4].messages().len(), 1);
        assert!(
            told[4].contains("Attempt 1: discarded") && told[4].contains("+\"\"\"Sums"),
            "{}",
            told[4]
        );

        let transcript = fs::read_to_string(&shop.state_files("transcript.jsonl")[0]).unwrap();
        assert!(transcript.contains("attempt 2, helper") && transcript.contains("Raise early."));
        assert!(
            fs::read_to_string(&shop.state_files("memory.md")[0])
                .unwrap()
                .contains("Attempt 2: accepted")
        );
    });
}

#[test]
fn tools_look_rename_check_and_run() {
    needs!("python3");
    let shop = swallowing();
    let server = shop.with_model(
        "openai",
        [
            Reply::calls("search", json!({"pattern": "shop.load("})),
            Reply::calls("symbol_facts", json!({"symbol": "shop.py:load"})),
            Reply::calls("library_api", json!({"symbol": "textwrap.indent"})),
            Reply::calls("read_file", json!({"path": "."})),
            Reply::calls("check", json!({})),
            Reply::calls("rename_symbol", json!({"symbol": "shop.py:7:5", "new_name": "cents"})),
            Reply::edits("shop.py", "sum(prices)", "max(prices)"),
            Reply::calls("run_tests", json!({"name": "unit"})),
            Reply::calls("run_tests", json!({"name": "deploy"})),
            Reply::edits("shop.py", "cents", "x"),
            Reply::calls("edit_file", json!({"path": "shop.py", "old": 1})),
            Reply::calls("bash", json!({"command": "ls"})),
        ],
    );
    shop.clean("--max-attempts 1");
    let expected = [
        "Fix swallowed-error at shop.py:14",
        "test_shop.py:11: self.assertEqual(shop.load(",
        "resolved call test_shop.py:11",
        "def indent(text, prefix, predicate=None)",
        "afterpass.toml\nshop.py\ntest_shop.py",
        "shop.py:14 swallowed-error",
        "Renamed it in shop.py.",
        "Wrote shop.py.",
        "at test_shop.py:8: AssertionError: 2 != 3",
        "The run configurations are: unit.",
        "at lines [1, 7, 8]",
        "`old` must be a string",
        "`bash` is not allowed",
    ];
    assert_eq!(told(&server).len(), expected.len());
    told(&server).iter().zip(expected).for_each(|(told, part)| assert_has(&json!(told), part));
}

#[test]
fn only_allowed_tools_are_offered_and_carried_out() {
    needs!("python3");
    let shop = swallowing();
    let server = shop.with_model("anthropic", [fix()]);
    assert_stops(&shop.clean("--allow-tool read_file --max-attempts 1"), &["attempts"]);
    assert_eq!(
        crate::sandbox::each(&server.requests()[0].body["tools"], "name"),
        ["ask_developer", "read_file"]
    );
    assert!(told(&server)[1].starts_with("`edit_file` is not allowed"));
    shop.run("clean --allow-tool read_fil").refuses("Did you mean `read_file`?");
}

#[test]
fn a_helper_only_looks_and_has_no_helper() {
    needs!("python3");
    let shop = swallowing();
    let ask = || Reply::calls("delegate", json!({"question": "What does load do?"}));
    let small = Server::playing([done(), fix(), ask(), Reply::says("It parses.")]).unwrap();
    let flagship = Server::playing([ask()]).unwrap();
    shop.configure(
        &(small.settings("small", "openai") + &flagship.settings("flagship", "anthropic")),
    );
    let packet = shop.clean("--max-attempts 2");
    assert_eq!(
        (of_attempts(&packet, "route"), &packet["patch"]),
        (vec!["small", "flagship"], &json!(""))
    );
    assert_eq!(told(&small).len(), 4);
    assert!(
        told(&small)[2..]
            .iter()
            .all(|it| it.ends_with("You may call: read_file, search, symbol_facts, library_api."))
    );
    assert_eq!(told(&flagship)[1], "It parses.");
    let billed = [small, flagship]
        .iter()
        .flat_map(Server::requests)
        .map(|it| it.billed.input + it.billed.output)
        .sum::<u64>();
    assert_eq!(packet["spent"]["tokens"], billed);
}

#[test]
fn tools_come_first_then_the_small_model_then_the_flagship() {
    needs!("python3");
    let (small, flagship) =
        (Server::playing([futile("Sums")]).unwrap(), Server::playing([fix()]).unwrap());
    let settings = small.settings("small", "openai") + &flagship.settings("flagship", "anthropic");
    let littered = shop().litter();
    littered.configure(&settings);
    assert_stops(&littered.clean(""), &[]);
    let shop = swallowing();
    shop.configure(&settings);
    assert_stops(&shop.clean("--no-model"), &["no-model"]);
    assert!(small.requests().is_empty() && flagship.requests().is_empty());

    let packet = shop.clean("");
    assert_stops(&packet, &[]);
    assert_eq!(of_attempts(&packet, "route"), ["small", "flagship"]);
    assert_eq!(
        of_attempts(&packet, "reason"),
        ["Each fix is local to one file.", "The small model failed."]
    );
}

#[test]
fn a_crash_loses_neither_a_verified_fix_nor_the_count_of_what_was_spent() {
    needs!("python3");
    let shop = swallowing().break_total();
    let mend = Reply::edits("shop.py", "max(", "sum(");
    let server = shop.with_model("openai", [fix(), done(), done().with(Quirk::Silent), mend]);
    let child = shop.spawn("clean");
    eventually("the second attempt waits", || server.requests().len() == 3);
    shop.signal_daemon(Signal::KILL);
    finish(child).refuses("the daemon ended");

    let packet = shop.json("show", 0);
    assert_stops(&packet, &["interrupted", "tests-failed"]);
    assert_has(&packet["patch"], "raise ValueError");
    assert_eq!(of_attempts(&packet, "result"), ["accepted", "unfinished"]);
    let billed: u64 = server.requests().iter().map(|it| it.billed.input + it.billed.output).sum();
    assert!(
        packet["spent"]["tokens"].as_u64() > Some(billed) && packet["spent"]["estimated"] == true
    );

    let packet = shop.json("resume", 0);
    assert_has(&packet["patch"], "raise ValueError");
    assert_eq!(
        packet["edits"][1],
        json!({"file": "shop.py", "symbol": "total", "finding": null, "reason": packet["edits"][1]["reason"]})
    );
    assert!(!told(&server)[3].contains("Fix swallowed-error"));
}

fn wants_a_command() -> Reply {
    Reply::calls(
        "run_command",
        json!({"command": "echo $((6 * 7)); touch made.txt \"$SANDBOX/made.txt\""}),
    )
}

#[test]
fn a_command_is_denied_when_nobody_is_there() {
    needs!("python3");
    let shop = swallowing();
    let server = shop.with_model("openai", [wants_a_command(), fix()]);
    let packet = shop.clean("");
    assert_eq!(packet["commands"][0]["approved"], false);
    assert!(
        told(&server)[1].starts_with("Denied: nobody is there")
            && !shop.outside("made.txt").exists()
    );
}

#[test]
fn a_person_at_a_terminal_approves_or_denies_each_command() {
    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
    needs!("python3");
    let shop = swallowing();
    let server = shop.with_model("anthropic", [wants_a_command(), wants_a_command(), fix()]);
    let terminal = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    grantpt(&terminal).and(unlockpt(&terminal)).unwrap();
    let name = ptsname(&terminal, Vec::new()).unwrap().into_string().unwrap();
    let side = || fs::File::options().read(true).write(true).open(&name).unwrap();
    let mut terminal = fs::File::from(terminal);
    terminal.write_all(b"y\n").unwrap();
    let child = shop
        .command("clean --format json")
        .stdin(side())
        .stderr(side())
        .stdout(std::process::Stdio::piped())
        .spawn();
    for answer in ["n\n", "y\n"] {
        let mut screen = Vec::new();
        while !screen.ends_with(b"[y/N] ") {
            let mut byte = [0];
            terminal.read_exact(&mut byte).unwrap();
            screen.extend(byte);
        }
        assert!(String::from_utf8_lossy(&screen).contains("echo $((6 * 7))"));
        terminal.write_all(answer.as_bytes()).unwrap();
    }
    std::thread::spawn(move || std::io::copy(&mut terminal, &mut std::io::sink()));
    let packet = finish(child.unwrap()).exits(0).json();
    assert_eq!(told(&server)[1], "Denied by the developer.");
    assert!(told(&server)[2].contains("\n42"), "{}", told(&server)[2]);
    assert!(!packet["patch"].as_str().unwrap().contains("made.txt"));
    assert!(
        packet["verification"]["runs"][0]["sandbox"] == "none"
            || !shop.outside("made.txt").exists()
    );
}
