//! Scoring a labelled set, and what the reviewer earns by it.

use super::*;

const HEADING: &str = "commit\tfile\tline\tend_line\tcategory\tseverity\tclaim\n";

/// Commits a file for each of `contents`, and gives the commits.
fn commits(shop: &Sandbox, contents: &[&str]) -> Vec<String> {
    let commit = |(number, content): (usize, &&str)| {
        shop.write(&format!("m{number}.py"), content);
        shop.commit();
        shop.git(&["rev-parse", "HEAD"]).trim().to_owned()
    };
    contents.iter().enumerate().map(commit).collect()
}

/// It objects to every added line that has the word `odd`.
fn pedant(shop: &Sandbox) -> Server {
    shop.reviewed_by(|request| {
        let text = request.last_text();
        let file =
            text.lines().find_map(|it| it.strip_prefix("File: ")?.split(' ').next()).unwrap();
        let odd =
            text.lines().filter_map(|it| it.split_once("|+")).filter(|it| it.1.contains("odd"));
        finds(&Vec::from_iter(
            odd.map(|(line, code)| with(at(line.parse().unwrap(), code), json!({"file": file}))),
        ))
    })
}

fn counts(scores: &Value) -> Vec<String> {
    let all = scores["categories"].as_array().unwrap().iter().chain([&scores["all"]]);
    let part = |it: &Value| format!("{}/{}", it["hits"], it["total"]);
    all.map(|it| {
        format!(
            "{} {} {}",
            it["category"].as_str().unwrap(),
            part(&it["precision"]),
            part(&it["recall"])
        )
    })
    .collect()
}

/// Each expected count follows from the comments, and the bounds are SciPy's for 2 of 4.
#[test]
fn precision_and_recall_are_those_worked_out_separately() {
    let shop = shop();
    let swallow =
        "def save(cart):\n    try:\n        cart.write(int)\n    except Exception:\n        pass\n";
    let lines = format!("odd = 1\nodder = 2\n{}odd_one = 3\n", "\n".repeat(8));
    let ids = commits(
        &shop,
        &[
            swallow,
            &swallow.replace("save", "send").replace("write(int)", "post()"),
            &lines,
            "odd_too = 1\n",
            "even = 1\n",
            "odd_also = 2\n",
        ],
    );
    let rows = [
        // The rules find the first. The second is labelled clean, so there they are wrong.
        (0, "m0.py\t4\t5\terror-handling\tmust"),
        (1, "\t\t\tclean\t"),
        // Lines 1 and 2 meet one label, which counts once. Line 11 meets none. Line 6 is missed.
        (2, "m2.py\t1\t1\tlogic\tmust"),
        (2, "m2.py\t6\t6\tlogic\tshould"),
        // Of any kind, so a logic finding meets it.
        (3, "m3.py\t1\t\tdefect\t"),
        (4, "\t\t\tclean\t"),
        // The place is right and the category is not: one wrong, and one missed.
        (5, "m5.py\t1\t1\tsecurity\tmust"),
    ];
    let labels = HEADING.to_owned()
        + &String::from_iter(rows.map(|(at, row)| format!("{}\t{row}\twhy\n", ids[at])));
    std::fs::write(shop.outside("labels.tsv"), labels).unwrap();
    pedant(&shop);
    let before = shop.everything();
    let result = shop.json("calibrate ../labels.tsv", 0);
    assert!(before == shop.everything());
    assert_eq!(
        counts(&result["rules"]),
        [
            "defect 0/0 0/1",
            "error-handling 1/2 1/1",
            "logic 0/0 0/2",
            "security 0/0 0/1",
            "all 1/2 1/5"
        ]
    );
    assert_eq!(
        counts(&result["reviewer"]),
        [
            "defect 0/0 1/1",
            "error-handling 0/0 0/1",
            "logic 2/4 1/2",
            "security 0/0 0/1",
            "all 2/4 2/5"
        ]
    );
    assert_eq!(
        json!([result["rules"]["quiet"]["hits"], result["reviewer"]["quiet"]["hits"]]),
        json!([1, 2])
    );
    let logic = &result["standing"]["categories"][0];
    let bounds =
        ["low", "high"].map(|it| format!("{:.4}", logic["precision"][it].as_f64().unwrap()));
    assert_eq!(json!([bounds, logic["blocks"]]), json!([["0.1500", "0.8500"], false]));
    shop.run("calibrate ../labels.tsv --no-model").exits(0).prints("1 of 2, 50% (9 to 91%)");
}

#[test]
fn blocking_is_earned_lost_by_dismissals_and_voided_by_a_change() {
    let shop = shop();
    let ids = commits(&shop, &["odd = 1\n"; 9]);
    let rows =
        ids.iter().enumerate().map(|(n, id)| format!("{id}\tm{n}.py\t1\t1\tlogic\tmust\twhy\n"));
    let labels = |count| HEADING.to_owned() + &String::from_iter(rows.clone().take(count));
    let server = pedant(&shop);
    // The lower bound is 0.676 for 8 of 8, and 0.701 for 9 of 9.
    for (count, code) in [(8, 0), (9, 1)] {
        shop.write(".afterpass/labels.tsv", labels(count));
        shop.run("calibrate --share").exits(0);
        shop.run("review --commit HEAD").exits(code);
    }
    shop.commit();
    std::fs::remove_dir_all(shop.outside("home/state/calibration")).unwrap();
    shop.write("new.py", "odd = 2\n");
    let review = "review --base HEAD";
    let id = shop.json(review, 1)["findings"][0]["id"].as_str().unwrap().to_owned();
    shop.run(&format!("{review} --fail-on critical")).exits(0);
    shop.write("new.py", "odd = 2\nodder = 3\n");
    shop.run(&format!("dismiss {id}")).exits(0);
    shop.run(review).exits(0).prints("advice: logic 9 of 10");
    shop.run(&format!("confirm {id}")).exits(0);
    shop.run(review).exits(1).prints("may block: logic 10 of 10");

    shop.write("afterpass.toml", "[review]\nmin-precision = 0.9\n");
    assert_eq!(shop.json(review, 0)["reviewer"]["standing"]["state"], "valid");
    shop.git(&["checkout", "afterpass.toml"]);
    shop.write(".afterpass/checklists/own.md", "- Odd numbers.\n");
    shop.run(review).exits(0).prints("void: the checklists have changed");
    shop.write(".afterpass/checklists/own.md", "");
    shop.run(review).exits(1);
    shop.configure(&server.settings("flagship", "openai"));
    shop.run(review).exits(0).prints("void: it is of reviewer-model");
}

#[test]
fn another_prompt_voids_it_and_a_damaged_or_newer_file_is_refused() {
    let shop = flawed();
    shop.reviewer(&[objection()]);
    let file = shop.calibration(20, 0);
    shop.write(".afterpass/calibration.json", format!("\u{feff}{file}"));
    shop.run("review").exits(1);
    shop.write(
        ".afterpass/calibration.json",
        file.replace("\"promptHash\":\"", "\"promptHash\":\"0"),
    );
    shop.run("review").exits(0).prints("another prompt");
    shop.write(".afterpass/calibration.json", "{\n<<<<<<< HEAD\n");
    shop.run("review").refuses("calibration.json is damaged").refuses("line 2");
    shop.write(".afterpass/calibration.json", r#"{"format": 2}"#);
    shop.run("calibrate sample").refuses("A newer Afterpass");
}

#[test]
fn a_sample_takes_a_persons_answers_and_a_falling_trend_warns() {
    let shop = shop();
    shop.write("a.py", String::from_iter((0..8).map(|n| format!("odd_{n} = {n}\n"))));
    pedant(&shop);
    shop.write(".git/answers", "what?\ny\nn it is meant\nn\ns\nN\nno\nq\n");
    shop.on_base(".afterpass/calibration.json", &shop.calibration(40, 0));
    let answers = std::fs::File::open(shop.path(".git/answers")).unwrap();
    Output::of(shop.command("calibrate sample").stdin(answers))
        .exits(0)
        .prints("Of 8: 1 confirmed, 4 dismissed.");
    shop.run("dismiss --list").prints("it is meant");
    assert_eq!(each(&shop.json("calibrate sample", 0)["findings"], "id").len(), 3);
    shop.run("review")
        .exits(1)
        .prints("falling: 1 of its last 5 findings were real, against 100% before");
    shop.run("calibrate sample --count 3").refuses("5 to 10");
}

#[test]
fn an_outage_measures_nothing() {
    let shop = shop();
    let ids = commits(&shop, &["odd = 1\n"]);
    shop.write(".afterpass/labels.tsv", format!("{HEADING}{}\tm0.py\t1\t1\tlogic\n", ids[0]));
    shop.reviewed_by(|_| Reply::status(401, "", "{}"));
    let result = shop.json("calibrate", 3);
    assert_eq!(json!([result["reviewer"], result["standing"]["state"]]), json!([null, "none"]));
    assert_has(&result["notVerified"], "1 of 1 diffs were not reviewed");
}

#[test]
fn a_malformed_file_is_named_by_line_before_any_token_is_spent() {
    let shop = shop();
    let id = &commits(&shop, &["odd = 1\n"])[0];
    let server = pedant(&shop);
    for (row, cause) in [
        (format!("{id}\tm0.py\tone\t\tlogic"), "`line` is `one`"),
        (format!("{id}\tm0.py\t3\t2\tlogic"), "`line` is empty, or after `end_line`"),
        (format!("{id}\tm0.py\t1\t1\tlogik"), "unknown category `logik`"),
        (format!("{id}\tm0.py\t1\t1\tlogic\tdire"), "unknown severity `dire`"),
        (format!("{id} m0.py 1 1 logic"), "`category` is empty"),
        (format!("{id}\t\t1\t1\tlogic"), "`file` is empty"),
        (format!("{id}\tm0.py\t1\t1\tlogic\t\t\tmore"), "it has 8 fields"),
        (format!("{id}\tother.py\t1\t1\tlogic"), "the commit has no file other.py"),
        (format!("{id}\t\t\t\tclean"), "this commit is labelled both"),
        ("abcdef1\t\t\t\tclean".to_owned(), "unknown revision"),
    ] {
        shop.write(
            "set.tsv",
            format!("\u{feff}{HEADING}{id}\t\"m0.py\"\t1\t1\tLogic\r\n\r\n{row}\r\n"),
        );
        shop.run("calibrate set.tsv").refuses(&format!("set.tsv:4: {cause}"));
    }
    shop.write("set.tsv", HEADING.replace('\t', ","));
    shop.run("calibrate set.tsv").refuses("set.tsv:1: there is no column `commit`");
    assert!(server.requests().is_empty());
}

#[test]
fn labels_can_name_other_repositories_and_what_is_findable() {
    let shop = shop().swallow_errors();
    shop.commit();
    let id = shop.git(&["rev-parse", "HEAD"]);
    let rows = ["shop.py\t14\terror-handling\tY", "shop.py\t1\tlogic\tN"]
        .map(|it| format!("a/repository\t{}\t{it}\n", id.trim()));
    let labels = format!(
        "repo\tcommit\tfile\tline\tcategory\tfindable\n{}b/absent\tabc123\t\t\tclean\n",
        rows.concat()
    );
    std::fs::write(shop.outside("set.tsv"), labels).unwrap();
    let result = shop.json("-C .. calibrate set.tsv --repos . --findable", 0);
    assert_eq!(counts(&result["rules"]), ["error-handling 1/1 1/1", "all 1/1 1/1"]);
    assert_has(&result["notVerified"], "For line 4, no clone of b/absent");
}

#[test]
fn a_run_that_was_cut_short_does_not_replace_a_whole_one() {
    let shop = shop();
    let ids = commits(&shop, &["odd = 1\n", "odd = 2\n"]);
    let rows = ids.iter().zip(0..).map(|(id, n)| format!("{id}\tm{n}.py\t1\t1\tlogic\n"));
    shop.write(".afterpass/labels.tsv", HEADING.to_owned() + &String::from_iter(rows));
    pedant(&shop);
    let whole = shop.json("calibrate", 0)["standing"].take();
    let mut replies = vec![finds(&[]); 2];
    shop.reviewed_by(move |_| replies.pop().unwrap_or(Reply::status(401, "", "{}")));
    let result = shop.json("calibrate", 3);
    assert_eq!(result["standing"], whole);
    assert_has(&result["notVerified"], "still holds");
}
