//! What the reviewer is given, and what counts as a review.

use afterpass_scripted::{APIS, Quirk};

use super::*;

#[test]
fn two_fresh_passes_get_the_task_the_diff_the_checklists_and_the_callers() {
    for api in APIS {
        let shop = shop_with(&[
            ("till.py", "import shop\n\n\ndef close(day):\n    return shop.total(day)\n"),
            (".afterpass/checklists/money.md", "- Refunds stay negative.\r\n"),
            (".afterpass/checklists/tests.md", ""),
        ])
        .flaw();
        let mut answers = [
            finds(&[with(
                objection(),
                json!({"severity": "medium", "claim": "The sign is lost."}),
            )]),
            Reply::calls(
                "submit_review",
                json!({"findings": [objection()], "notVerified": ["What the till expects."]}),
            ),
        ]
        .into_iter();
        let server = Server::start(move |_| answers.next().unwrap()).unwrap();
        shop.configure(&server.settings("reviewer", api));
        let report = shop.json("review --task Round-totals", 0);

        let [defects, contracts] = &server.requests()[..] else { panic!("two passes") };
        assert_eq!(defects.prefix(), contracts.prefix());
        assert_has(&defects.prefix(), "Refunds stay negative");
        assert!(
            !defects.prefix().to_string().contains("edit_file")
                && defects.body["temperature"].is_null()
        );
        for (request, focus) in [(defects, "for defects:"), (contracts, "for contracts:")] {
            assert_eq!(request.messages().len(), 1);
            for text in
                ["Round-totals", "7|+    amount = abs(sum(prices))", "close (till.py:4)", focus]
            {
                assert_has(&request.last_text().into(), text);
            }
        }
        let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report:#}") };
        let keys = ["source", "severity", "line", "advice"].map(|key| &finding[key]);
        assert_eq!(
            json!([keys, report["verdict"]]),
            json!([["reviewer", "high", 7, true], "findings"])
        );
        assert_eq!(report["reviewer"]["checklists"], json!(["contracts", "defects", "money"]));
        assert_has(&report["notVerified"], "could not verify: What the till expects.");
    }
}

#[test]
fn the_first_screen() {
    let shop = flawed();
    shop.reviewer(&[objection(), at(7, "not there")]);
    let screen = shop.run("review --seed 1").exits(0).stdout;
    let screen =
        Vec::from_iter(screen.lines().filter(|line| !line.starts_with("Spent"))).join("\n");
    assert_screen!("review", screen);
}

#[test]
fn it_can_look_and_cannot_write_or_see_secrets() {
    let shop = shop_with(&[(".agentignore", "private.py\n"), ("private.py", "PLAN = 1\n")]).flaw();
    shop.write("private.py", "PLAN = 'launch on Monday'\n");
    shop.write("link.py", "URL = 'postgres://app:very-secret-99@db.shop.io/x'\n");
    let server = shop.reviewed_by(|request| match request.messages().len() {
        1 => Reply::edits("shop.py", "abs", "max")
            .and(Reply::calls("run_command", json!({"command": "touch x"})))
            .and(Reply::calls("read_file", json!({"path": "private.py"})))
            .and(Reply::calls("symbol_facts", json!({"symbol": "total"}))),
        _ => finds(&[]),
    });
    let before = shop.everything();
    let report = shop.json("review", 0);
    assert!(before == shop.everything());
    let sent = Value::from_iter(server.requests().iter().map(|it| it.body.clone()));
    for text in [
        "`edit_file` is not allowed",
        "`run_command` is not allowed",
        "is hidden",
        "test_shop.py:8",
        "app:***@",
    ] {
        assert_has(&sent, text);
    }
    assert!(!sent.to_string().contains("Monday") && !sent.to_string().contains("very-secret"));
    assert_eq!(report["leftOut"], json!([{"file": "private.py", "reason": "hidden from models"}]));
}

#[test]
fn the_authors_model_reviews_at_another_temperature_where_the_api_allows() {
    for allows in [true, false] {
        let shop = flawed();
        let server =
            Server::start(move |request| match allows || request.body["temperature"].is_null() {
                true => finds(&[]),
                false => Reply::status(
                    400,
                    "",
                    r#"{"error": {"message": "Unsupported value: 'temperature'"}}"#,
                ),
            })
            .unwrap();
        shop.configure(&server.settings("flagship", "openai"));
        let said =
            if allows { "at another temperature (0.2)" } else { "allows no other temperature" };
        shop.run("review").exits(0).prints("the model that writes the fixes").prints(said);
        assert_eq!(server.requests()[0].body["temperature"], 0.2);
    }
}

#[test]
fn the_seed_decides_the_order_of_the_files() {
    let shop = shop();
    (0..6).for_each(|n| shop.write(&format!("f{n}.py"), format!("VALUE = {n}\n")));
    let reviewer = shop.reviewer(&[]);
    [1, 1, 2].iter().for_each(|seed| {
        assert_eq!(shop.json(&format!("review --seed {seed}"), 0)["verdict"], "pass")
    });
    let order = |request: &Request| {
        String::from_iter(request.last_text().lines().filter(|it| it.starts_with("File: ")))
    };
    let orders = Vec::from_iter(reviewer.server.requests().iter().map(order));
    assert_eq!(orders[..2], orders[2..4]);
    assert!(orders[0] != orders[1] && orders[0] != orders[4], "{orders:?}");
}

#[test]
fn a_large_diff_is_split_and_what_the_budget_leaves_out_is_listed() {
    let shop = shop();
    for name in ["a.py", "b.py", "test_c.py"] {
        shop.write(name, String::from_iter((0..700).map(|n| format!("VALUE_{n} = {n}\n"))));
    }
    shop.write("package-lock.json", "{}\n");
    let reviewer = shop.reviewer(&[]);
    let whole = shop.json("review", 0);
    assert_eq!(
        json!([whole["verdict"], whole["reviewedFiles"]]),
        json!(["pass", ["a.py", "b.py", "test_c.py"]])
    );
    assert!(reviewer.server.requests().len() > 2);

    let part = shop.json("review --token-budget 45000", 3);
    assert_eq!(json!([part["verdict"], part["reviewedFiles"][0]]), json!(["not-reviewed", "a.py"]));
    assert!(part["spent"]["tokens"].as_u64().unwrap() <= 45_000);
    assert_has(&part["leftOut"], r#"{"file":"test_c.py","reason":"over the budget"}"#);
    assert_has(&part["notVerified"], "(generated or vendored): package-lock.json");
    assert_eq!(shop.json("review --token-budget 10", 3)["spent"]["tokens"], 0);
}

#[test]
fn what_cannot_be_read_and_an_outage_are_never_a_pass() {
    let endless = Reply::calls("search", json!({"pattern": "x"}));
    for (reply, why) in [
        (Reply::says("Looks good to me!"), "no answer that could be read"),
        (Reply::says(""), "no answer that could be read"),
        (Reply::says(r#"{"verdict": "pass"}"#), "no answer that could be read"),
        (Reply::says(r#"{"findings": [{"file": "shop.py""#), "no answer that could be read"),
        (Reply::calls("submit_review", json!({"findings": null})), "no answer that could be read"),
        (finds(&[json!("It loses data.")]), "no answer that could be read"),
        (Reply::says(r#"I cannot say {"findings": []} here."#), "no answer that could be read"),
        (finds(&[]).with(Quirk::CutOff), "no answer that could be read"),
        (endless, "no answer that could be read"),
        (Reply::status(503, "retry-after: 0", "{}"), "HTTP 503"),
    ] {
        let shop = flawed();
        // The first pass answers, and that is not enough.
        let mut first = Some(finds(&[]));
        shop.reviewed_by(move |_| first.take().unwrap_or(reply.clone()));
        let report = shop.json("review", 3);
        assert_eq!(report["verdict"], "not-reviewed");
        assert_has(&report["notVerified"][0], why);
    }
    flawed().run("review").exits(3).prints("Not reviewed").prints("afterpass doctor");
}

#[test]
fn an_answer_among_words_is_read_and_a_garbled_one_gets_a_second_try() {
    let shop = flawed();
    let answer = json!({"findings": [objection()]});
    let mut replies = [
        "No JSON here.".to_owned(),
        format!("<think>{{}}</think>So:\n```json\n{answer}\n```\nDone."),
        format!("Result: {answer}"),
    ]
    .into_iter();
    shop.reviewed_by(move |_| Reply::says(&replies.next().unwrap()));
    assert_eq!(each(&shop.json("review", 0)["findings"], "category"), ["logic"]);
}
