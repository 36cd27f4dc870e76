//! A labelled set built from a repository's own commits.

use super::*;

fn module(n: usize) -> String {
    let body = [
        format!("def rate_{n}(size):\n    if size == {n}:\n        return 0\n    return size\n"),
        format!(
            "import json\n\n\ndef read_{n}(text):\n    try:\n        value = json.loads(text)\n    except Exception as error:\n        raise KeyError({n}) from error\n    return value\n"
        ),
        format!("import shop\n\n\ndef bill_{n}(prices):\n    return shop.total(prices) * {n}\n"),
    ];
    body[n % 3].clone()
}

#[test]
fn bugs_are_traced_defects_planted_and_each_label_has_its_origin() {
    let shop = shop();
    let commit = |message: &str| {
        shop.git(&["add", "--all"]);
        shop.git(&["commit", "--quiet", "--message", message]);
        shop.git(&["rev-parse", "HEAD"]).trim().to_owned()
    };
    shop.write("ages.py", "def is_adult(age):\n    # By law.\n    return age > 18\n");
    let culprit = commit("Tell adults");
    shop.git(&["mv", "ages.py", "people.py"]);
    shop.edit("people.py", "def ", "\"\"\"People.\"\"\"\n\n\ndef ");
    commit("Move it");
    for n in 0..36 {
        shop.write(&format!("m{n}.py"), module(n));
        commit(&format!("Add module {n}"));
    }
    shop.edit("people.py", "age > 18", "age >= 18");
    let fix = commit("Fix the age of majority");
    shop.edit("people.py", "By law", "By the law");
    commit("Fix a typo");

    let built = shop.json("calibrate build --size 30", 0);
    assert_eq!(json!([built["traced"], built["planted"], built["controls"]]), json!([1, 15, 14]));
    let labels = shop.read(".afterpass/labels.tsv");
    let rows = Vec::from_iter(labels.lines().skip(1).map(|row| Vec::from_iter(row.split('\t'))));
    assert_eq!(
        rows[0][..7],
        [&culprit, "ages.py", "3", "3", "defect", "must", &format!("traced: fixed by {fix}")]
    );
    assert!(
        rows[1..]
            .iter()
            .all(|row| row[0] != culprit && (row[6] == "planted" || row[6].starts_with("control")))
    );
    shop.run("calibrate build").refuses("may hold your own labels");
    shop.run("calibrate build ../again.tsv --size 30").exits(0);
    assert_eq!(std::fs::read_to_string(shop.outside("again.tsv")).unwrap(), labels);

    // The rules see each swallowed error and invented name, so the plants are in the diffs.
    let scores = shop.json("calibrate", 0)["rules"]["categories"].take();
    for (category, recall) in [("error-handling", 1.0), ("incomplete-change", 1.0), ("logic", 0.0)]
    {
        let score =
            scores.as_array().unwrap().iter().find(|it| it["category"] == category).unwrap();
        assert_eq!(score["recall"]["value"], recall, "{scores:#}");
    }
}

#[test]
fn a_short_history_gives_what_it_can_and_says_so() {
    let shop = shop();
    shop.run("calibrate").refuses("no commit to label");
    shop.write("m.py", module(0));
    shop.commit();
    shop.run("calibrate").exits(0).prints("The history gave only 2 of 40 diffs.");
    shop.run("calibrate build --size 5").refuses("30 to 50");
    assert!(!shop.path(".afterpass").exists());
}
