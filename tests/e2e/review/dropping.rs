//! Every reason to drop a finding.

use super::*;

#[test]
fn each_bad_finding_is_dropped_by_itself_with_its_reason() {
    let shop = flawed();
    shop.edit(
        "shop.py",
        "    return amount\n",
        "    return net(amount) + gross(amount)\n\n\ndef net(amount):\n    return amount\n",
    );
    let call = |claim: &str| {
        with(
            at(8, "net(amount) + gross(amount)"),
            json!({"claim": claim, "category": "incomplete-change"}),
        )
    };
    let but = |more: Value| with(objection(), more);
    let cases = [
        (json!("just words"), "malformed"),
        (but(json!({"evidence": ""})), "malformed"),
        (but(json!({"severity": "dreadful"})), "malformed"),
        (but(json!({"line": -1})), "malformed"),
        (but(json!({"file": "test_shop.py"})), "file-not-in-diff"),
        (but(json!({"quote": "amount = abs(max(prices))"})), "quote-not-in-diff"),
        (but(json!({"line": 12})), "quote-not-in-diff"),
        (at(3, "import json"), "quote-not-in-diff"),
        (call("`net` is not defined."), "refuted"),
        (with(at(11, "def net(amount):"), json!({"claim": "`net` is never called."})), "refuted"),
        (but(json!({"claim": "No test covers `total`."})), "refuted"),
        (but(json!({"category": "style"})), "style"),
        (but(json!({"claim": "The name `amount` is too generic."})), "style"),
        (but(json!({"claim": "Looks good."})), "no-problem"),
    ];
    let kept = [objection(), call("`gross` is not defined.")];
    shop.reviewer(&Vec::from_iter(cases.iter().map(|it| it.0.clone()).chain(kept)));
    let report = shop.json("review", 0);
    let mut reasons = cases.map(|it| it.1);
    reasons.sort_unstable();
    assert_eq!(each(&report["dropped"], "reason"), reasons, "{report:#}");
    assert_eq!(
        each(&report["findings"], "claim"),
        ["A refund is charged instead.", "`gross` is not defined."]
    );
    assert_has(&report["dropped"], "`net` is defined at shop.py:11.");
    assert_has(&report["dropped"], "Its quote is at line 7, not 12.");
}

#[test]
fn only_the_ten_worst_stay() {
    let shop = shop();
    shop.write("rates.py", String::from_iter((1..=12).map(|n| format!("RATE_{n} = {n}\n"))));
    let finding = |n: u32| {
        let severity = ["low", "medium", "high", "critical"][(n as usize - 1) / 3];
        with(at(n, &format!("RATE_{n} =")), json!({"file": "rates.py", "severity": severity}))
    };
    shop.reviewer(&Vec::from_iter((1..=12).map(finding)));
    let report = shop.json("review", 0);
    let lines = Value::from_iter(
        report["findings"].as_array().unwrap().iter().map(|it| it["line"].clone()),
    );
    assert_eq!(
        json!([lines, report["verdict"]]),
        json!([[10, 11, 12, 7, 8, 9, 4, 5, 6, 1], "critical"])
    );
    assert_eq!(each(&report["dropped"], "reason"), ["over-limit"; 2]);
}

#[test]
fn what_a_rule_has_said_is_not_said_again() {
    let shop = shop().swallow_errors();
    let again = with(at(14, "except Exception:"), json!({"category": "error-handling"}));
    shop.reviewer(&[again]);
    let packet = shop.json("clean", 3);
    assert_eq!(each(&packet["findings"], "source"), ["rule"]);
    assert_eq!(each(&packet["review"]["dropped"], "reason"), ["duplicate"]);
}

#[test]
fn removed_code_can_be_quoted_also_from_a_deleted_file() {
    let shop = shop_with(&[("guard.py", "def allow(user):\n    return user.is_staff\n")]);
    std::fs::remove_file(shop.path("guard.py")).unwrap();
    shop.reviewer(&[with(at(2, "return user.is_staff"), json!({"file": "guard.py"}))]);
    let finding = shop.json("review", 0)["findings"][0].take();
    assert_eq!(finding["quote"], "    return user.is_staff");
    assert_has(&finding["evidence"], "The change removes the quoted code.");
}

#[test]
fn a_dismissal_outlasts_new_words_and_moved_lines() {
    let shop = flawed();
    let reviewer = shop.reviewer(&[objection()]);
    let id = shop.json("review", 0)["findings"][0]["id"].take();
    shop.run(&format!("dismiss {}", id.as_str().unwrap())).exits(0);
    shop.edit("shop.py", "import json\n", "import json\n\n");
    reviewer.now_finds(&[with(
        objection(),
        json!({"line": 8, "quote": "abs(sum(", "claim": "The sign is lost."}),
    )]);
    let report = shop.json("review", 0);
    assert_eq!(json!([report["verdict"], report["silenced"][0]["id"]]), json!(["pass", id]));
    reviewer.now_finds(&[with(objection(), json!({"line": 8, "severity": "critical"}))]);
    assert_eq!(shop.json("review", 0)["verdict"], "critical");
}

#[test]
fn a_call_elsewhere_does_not_refute_that_one_is_missing_here() {
    let shop = flawed();
    shop.reviewer(&[with(objection(), json!({"claim": "`load` is never called."}))]);
    shop.write("till.py", "from shop import load\n\nload('[]')\n");
    assert_eq!(shop.json("review", 0)["verdict"], "findings");
}

#[test]
fn what_the_team_has_turned_off_is_recorded() {
    let shop = shop_with(&[("afterpass.toml", "[rules]\nreview = 'off'\n")]).flaw();
    shop.reviewer(&[objection()]);
    assert_eq!(each(&shop.json("review", 0)["dropped"], "reason"), ["turned-off"]);
}
