//! The review after `clean`'s fixes.

use super::*;

const REASONING: &str = "My private reasoning.";

/// One server in both roles. `fix` gives an attempt's edit, by its number from 0.
fn team(
    shop: &Sandbox,
    mut review: impl FnMut(&str) -> Reply + Send + 'static,
    fix: fn(usize) -> Reply,
) -> Server {
    let mut attempts = 0..;
    let server = Server::start(move |request| match request.messages().len() {
        _ if is_review(request) => review(&request.last_text()),
        1 => Reply { text: REASONING.into(), ..fix(attempts.next().unwrap()) },
        _ => Reply::says(REASONING),
    })
    .unwrap();
    shop.configure(&server.settings("flagship", "anthropic"));
    server
}

fn while_flawed(diff: &str) -> Reply {
    let line = diff.lines().find(|line| line.contains("+    amount = abs("));
    finds(&Vec::from_iter(
        line.map(|it| at(it.split('|').next().unwrap().parse().unwrap(), "amount = abs(")),
    ))
}

fn mend(_: usize) -> Reply {
    Reply::edits("shop.py", CLAMPED, "    amount = int(sum(prices))\n")
}

#[test]
fn advice_is_shown_with_the_lines_of_head_and_is_not_acted_on() {
    let shop = flawed().litter();
    let server = team(&shop, while_flawed, mend);
    let packet = shop.json("clean", 0);
    let finding = &packet["findings"][0];
    assert_eq!(
        json!([packet["outcome"], packet["attempts"], finding["advice"], finding["line"]]),
        json!(["needs-approval", [], true, 8])
    );
    assert!(!server.requests()[0].last_text().contains("DEBUG"));
    shop.run("show").exits(0).prints("1 finding as advice").prints("logic (reviewer's advice)");
    assert!(shop.json("clean --no-review", 0)["review"].is_null());
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn a_finding_that_blocks_is_fixed_and_reviewed_again_without_the_authors_words() {
    let shop = flawed();
    let server = team(&shop, while_flawed, mend);
    shop.earn_blocking();
    let packet = shop.json("clean", 0);
    assert_eq!(
        json!([packet["outcome"], packet["review"]["verdict"], packet["findings"]]),
        json!(["needs-approval", "pass", []])
    );
    assert_eq!(each(&packet["fixed"], "source"), ["reviewer"]);
    assert_has(&packet["patch"], "+    amount = int(sum(prices))");
    let requests = server.requests();
    assert!(
        requests
            .iter()
            .filter(|it| is_review(it))
            .all(|it| !it.body.to_string().contains(REASONING))
    );
    let billed: u64 = requests[2..].iter().map(|it| it.billed.input + it.billed.output).sum();
    assert_eq!(packet["spent"]["tokens"], billed);
}

#[test]
fn a_reviewer_that_always_finds_something_new_gets_two_rounds() {
    let shop = flawed();
    let always =
        |diff: &str| finds(&[at(7, diff.lines().find_map(|it| it.strip_prefix("7|+")).unwrap())]);
    team(&shop, always, |number| {
        Reply::edits("shop.py", "amount = ", &format!("amount = {number} * 0 + "))
    });
    shop.earn_blocking();
    let packet = shop.json("clean --max-attempts 9", 3);
    assert_eq!(
        json!([packet["stopReasons"], packet["fixed"]]),
        json!([["review-rounds"], []]),
        "{packet:#}"
    );
    assert_eq!(each(&packet["attempts"], "result"), ["accepted"; 2]);
    assert_eq!(each(&packet["findings"], "source"), ["reviewer"]);
}

#[test]
fn a_fix_that_no_review_confirms_stays_open_until_one_does() {
    let shop = flawed();
    let is_down = Arc::new(Mutex::new(true));
    let outage = Arc::clone(&is_down);
    let review = move |diff: &str| match diff.contains("int(sum") && *outage.lock().unwrap() {
        true => Reply::status(503, "retry-after: 0", "{}"),
        false => while_flawed(diff),
    };
    team(&shop, review, mend);
    shop.earn_blocking();
    let packet = shop.json("clean", 3);
    assert_eq!(
        json!([packet["stopReason"], packet["fixed"], packet["review"]["verdict"]]),
        json!(["provider-error", [], "not-reviewed"])
    );
    assert_eq!(each(&packet["findings"], "source"), ["reviewer"]);
    *is_down.lock().unwrap() = false;
    let packet = shop.json("resume", 0);
    assert_eq!(
        (each(&packet["fixed"], "source"), each(&packet["attempts"], "result").len()),
        (vec!["reviewer"], 1)
    );
}

#[test]
fn no_review_is_spent_on_failing_tests_and_a_failed_one_is_said() {
    let (broken, sound) = (shop().break_total(), flawed().litter());
    let reviewer = broken.reviewer(&[]);
    assert_has(&broken.json("clean", 3)["notVerified"], "The change fails tests, so no review");
    assert!(reviewer.server.requests().is_empty());
    sound.reviewed_by(|_| Reply::says("Fine."));
    sound.run("clean").exits(0).prints("2 fixed and verified, not reviewed");
}
