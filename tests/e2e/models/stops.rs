//! Each reason to stop, in both APIs' shapes, and going on afterwards.

use afterpass_scripted::{Quirk, Reply, Server};
use rustix::process::Signal;
use serde_json::json;

use super::*;
use crate::held::{finish, stop};
use crate::sandbox::eventually;
use crate::shop::{shop_with, shop_without_tests, test_module};

#[test]
fn a_question_hands_off_and_its_answer_goes_on() {
    needs!("coverage");
    in_both_apis(|api| {
        let shop = swallowing();
        let fork =
            json!({"question": "Should bad input fail?", "options": ["Raise", "Return nothing"]});
        let server = shop.with_model(api, [fix(), Reply::calls("ask_developer", fork), fix()]);
        let screen = shop.run("clean --max-attempts 1").exits(3).stdout;
        assert_screen!(
            "clean_question",
            Vec::from_iter(screen.lines().filter(|it| !it.starts_with("Spent"))).join("\n")
        );
        let packet = shop.json("show", 0);
        assert_stops(&packet, &["business-rule"]);
        assert_eq!(packet["patch"], "");

        let packet = shop.json("resume --answer 1", 0);
        assert_eq!(packet["questions"][0]["answer"], "Raise");
        assert!(told(&server)[2].contains("The developer's answer: Raise"));
    });
}

#[test]
fn attempts_run_out_and_a_repeated_patch_or_symptom_ends_them_sooner() {
    needs!("python3");
    in_both_apis(|api| {
        let shop = swallowing();
        shop.with_model(
            api,
            ["A", "B", "C"].into_iter().flat_map(|it| [futile(it), done()]).chain([fix()]),
        );
        let packet = shop.clean("");
        assert_stops(&packet, &["attempts"]);
        assert_eq!(
            (of_attempts(&packet, "result"), &packet["patch"]),
            (vec!["discarded"; 3], &json!(""))
        );
        assert_eq!(of_attempts(&shop.json("resume --max-attempts 1", 0), "result")[3], "accepted");

        let breaking = |words| fix().and(Reply::edits("shop.py", "sum(prices)", words));
        for twice in [[futile("A"), futile("A")], [breaking("max(prices)"), breaking("prices[-1]")]]
        {
            shop.with_model(api, twice.into_iter().flat_map(|it| [it, done()]));
            let packet = shop.clean("");
            assert_stops(&packet, &["repeated-hypothesis"]);
            assert_eq!(of_attempts(&packet, "result").len(), 2);
        }
    });
}

#[test]
fn a_budget_that_cannot_pay_starts_nothing_and_more_of_it_goes_on() {
    needs!("python3");
    in_both_apis(|api| {
        for (flag, less, more) in [("token-budget", "500", "50000"), ("cost-budget", "0.001", "1")]
        {
            let (shop, server) = (swallowing().litter(), Server::playing([fix()]).unwrap());
            shop.configure(
                &(server.settings("flagship", api) + "price = { input = 3, output = 15 }"),
            );
            let packet = shop.clean(&format!("--{flag} {less}"));
            assert_stops(&packet, &[flag]);
            assert_has(&packet["patch"], "-import os");
            assert_stops(&shop.json("resume", 3), &[flag]);
            assert!(server.requests().is_empty() && packet["attempts"] == json!([]));
            assert_stops(&shop.json(&format!("resume --{flag} {more}"), 0), &[]);
        }
    });
}

#[test]
fn a_cost_budget_needs_a_price_and_a_repository_can_only_lower_limits() {
    needs!("python3");
    let config = format!("{}[budget]\nattempts = 99\ntokens = 100", crate::shop::CONFIG);
    let shop = shop_with(&[("afterpass.toml", &config)]).swallow_errors();
    shop.with_model("openai", []);
    shop.run("clean --cost-budget 1").refuses("the flagship model has no price");
    let budget = &shop.clean("--token-budget 90000")["settings"]["budget"];
    assert_eq!(json!([budget["attempts"], budget["tokens"]]), json!([3, 100]));
}

#[test]
fn a_silent_model_is_ended_by_the_clock_a_signal_or_a_crash() {
    needs!("python3");
    in_both_apis(|api| {
        let shop = swallowing();
        let server = Server::start(|_| done().with(Quirk::Silent)).unwrap();
        shop.configure(&server.settings("flagship", api));
        let waiting = |requests: usize| {
            let child = shop.spawn("clean --format json");
            eventually("the model is asked", || server.requests().len() == requests);
            child
        };
        assert_stops(&stop(waiting(1), Signal::INT).exits(3).json(), &["cancelled"]);
        let child = waiting(2);
        shop.signal_daemon(Signal::KILL);
        finish(child).exits(2);
        assert_stops(&shop.json("show", 0), &["interrupted"]);
        assert_eq!(shop.clean("--time-budget 4s")["stopReason"], "time-budget");
    });
}

#[test]
fn a_flaky_test_stops_before_a_model_is_asked() {
    needs!("python3");
    in_both_apis(|api| {
        let shop = swallowing();
        let once = [
            "mark = os.environ['SANDBOX'] + '/ran'",
            "was_there = os.path.exists(mark)",
            "open(mark, 'w').close()",
            "self.assertTrue(was_there and shop.total([]) == 0)",
        ];
        shop.write("test_extra.py", test_module(&["os", "shop"], &once));
        let server = Server::playing([fix()]).unwrap();
        shop.configure(&format!("sandbox = false\n{}", server.settings("flagship", api)));
        assert_stops(&shop.clean(""), &["flaky-test"]);
        assert!(server.requests().is_empty());
    });
}

#[test]
fn another_services_failure_gets_one_try_at_most() {
    needs!("python3");
    in_both_apis(|api| {
        let shop = shop();
        let refusal = "raise ConnectionRefusedError(111, 'Connection refused')";
        shop.edit(
            "shop.py",
            "    amount = sum(prices)\n",
            &format!("    amount = sum(prices)\n    if amount:\n        {refusal}\n"),
        );
        shop.with_model(api, [futile("Sums")]);
        let packet = shop.clean("");
        assert_stops(&packet, &["no-observability", "tests-failed"]);
        assert_eq!(of_attempts(&packet, "result"), ["discarded"]);
    });
}

#[test]
fn contracts_and_migrations_are_never_a_models() {
    needs!("python3");
    in_both_apis(|api| {
        let exports = "from shop import load, total\n\n__all__ = ['load', 'total']\n";
        let files = [
            ("pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\n"),
            ("store/__init__.py", exports),
        ];
        let shop = shop_with(&files).swallow_errors();
        let narrowing = Reply::edits(
            "store/__init__.py",
            exports,
            "from shop import load\n\n__all__ = ['load']\n",
        );
        shop.with_model(api, [fix().and(narrowing)]);
        let packet = shop.clean("--scope *.py");
        assert_stops(&packet, &["public-contract"]);
        assert_eq!(packet["patch"], "");

        shop.write("migrations/001_drop.sql", "DROP TABLE prices;\n");
        let server = shop
            .with_model(api, [Reply::edits("migrations/001_drop.sql", "DROP", "TRUNCATE"), fix()]);
        let packet = shop.clean("");
        assert_stops(&packet, &["migration"]);
        assert!(
            told(&server)[1].contains("is a database migration")
                && !told(&server)[0].contains("Fix database")
        );
        assert_has(&packet["patch"], "raise ValueError");
    });
}

#[test]
fn without_tests_a_fix_is_unverified_and_failing_ones_may_stay() {
    needs!("python3");
    in_both_apis(|api| {
        let shop = shop_without_tests().swallow_errors();
        shop.with_model(api, [fix()]);
        assert_stops(&shop.clean(""), &["unverified"]);
        shop.run("apply").refuses("--unverified");

        let shop = crate::shop::shop().break_total();
        shop.with_model(api, []);
        assert_stops(&shop.clean("--max-attempts 1"), &["attempts", "tests-failed"]);
    });
}
