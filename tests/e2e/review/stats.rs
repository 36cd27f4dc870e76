//! `stats` over real sessions and gates.

use super::*;

#[test]
fn the_figures_add_up_over_sessions_and_gates() {
    let shop = shop().swallow_errors();
    shop.run("stats").exits(0).prints("0 sessions").prints("nothing to measure yet");
    let raise = Reply::edits(
        "shop.py",
        "    except Exception:\n        pass\n",
        "    except ValueError as error:\n        raise KeyError(text) from error\n",
    );
    let futile = |words| [Reply::edits("shop.py", "Prices", words), Reply::says("Done.")];
    let mut edits =
        [futile("Costs"), futile("Fees"), [raise, Reply::says("Done.")]].concat().into_iter();
    let finding = with(at(12, "try:"), json!({"claim": "It is wrong for bytes."}));
    let server = Server::start(move |request| {
        if is_review(request) {
            finds(&[finding.clone(), at(1, "x y z")])
        } else {
            edits.next().unwrap()
        }
    })
    .unwrap();
    shop.configure(
        &(server.settings("flagship", "openai") + "price = { input = 2, output = 2 }\n"),
    );

    shop.run("clean --max-attempts 2").exits(3);
    shop.run("gate").exits(1);
    let id = shop.json("clean", 0)["findings"][0]["id"].take();
    shop.run("apply").exits(0);
    shop.run(&format!("confirm {}", id.as_str().unwrap())).exits(0);
    shop.run("gate --artifacts ../ci/run/report").exits(0);
    shop.run("gate decide approve --artifacts ../ci/run/report").exits(0);

    let stats = shop.json("stats ../ci", 0);
    let tokens: u64 = server.requests().iter().map(|it| it.billed.input + it.billed.output).sum();
    let counts = ["sessions", "gates", "acceptedChanges", "tokens", "droppedFindings"]
        .map(|key| &stats[key]);
    assert_eq!(json!(counts), json!([2, 2, 2, tokens, 2]));
    assert!((stats["costPerAcceptedChange"].as_f64().unwrap() - tokens as f64 / 1e6).abs() < 1e-9);
    let shares =
        ["patchesPassed", "pushesPassed"].map(|key| [&stats[key]["hits"], &stats[key]["total"]]);
    assert_eq!(json!(shares), json!([[1, 3], [1, 2]]));
    assert_eq!(
        json!([stats["retriesBeforeHandoff"]["values"], stats["findingsAfterReview"]["values"]]),
        json!([[1.0], [1.0, 1.0]])
    );
    assert_eq!(stats["contextTokens"]["values"][0], server.requests()[0].billed.input as f64);
    assert_eq!(stats["secondsToAccept"]["values"].as_array().unwrap().len(), 2);
    let point = &stats["precisionTrend"][0];
    assert_eq!(
        json!([point["model"], point["fromFeedback"], point["precision"]["hits"]]),
        json!(["flagship-model", true, 1])
    );
    assert_eq!(shop.run("stats --format html").exits(0).stdout.matches("<svg").count(), 5);

    std::fs::write(shop.state_files("report.json").remove(0), "{").unwrap();
    assert_has(&shop.json("stats", 0)["notVerified"], "Not counted");
    shop.run("stats ../home/cache").refuses("holds no report.json");
}
