//! What the findings on incomplete changes say, beyond where they stand.

use afterpass_protocol::{Finding, Report};

use crate::fixture::Fixture;

fn of_rule<'a>(report: &'a Report, rule: &str) -> Vec<&'a Finding> {
    report.findings.iter().filter(|finding| finding.rule == rule).collect()
}

#[test]
fn each_file_gets_one_finding_that_lists_the_other_callers() {
    let caller = "from mail import send\nsend('a')\nsend('b')\n";
    let fixture = Fixture::new(&[
        ("mail.py", "def send(to):\n    return to\n"),
        ("remind.py", caller),
        ("signup.py", caller),
    ]);
    fixture.write("mail.py", "def send(to, subject):\n    return to + subject\n");

    let report = fixture.check();
    let found = of_rule(&report, "stale-call");
    let related = |finding: &Finding| {
        Vec::from_iter(finding.related.iter().map(|it| format!("{}:{}", it.file, it.line)))
    };
    assert_eq!(found.len(), 2);
    assert_eq!(related(found[0]), ["mail.py:1", "remind.py:3", "signup.py:2"]);
    assert_eq!(related(found[1]), ["mail.py:1", "signup.py:3"]);
    assert!(found[0].evidence.contains("4 such lines in 2 files"), "{}", found[0].evidence);
}

#[test]
fn a_renamed_symbol_and_a_misspelt_one_name_the_right_one() {
    let fixture = Fixture::new(&[
        ("prices.py", "def net(gross):\n    return gross\ndef apply_discount(x):\n    return x\n"),
        ("cart.py", "import prices\nprices.net(1)\n"),
    ]);
    fixture.write(
        "prices.py",
        "def before_tax(gross):\n    return gross\ndef apply_discount(x):\n    return x\n",
    );
    fixture.write("sale.py", "import prices\nprices.apply_discounts(1)\n");

    let report = fixture.check();
    assert_eq!(of_rule(&report, "stale-reference")[0].suggested_fix, "Use before_tax here.");
    assert_eq!(of_rule(&report, "unknown-symbol")[0].suggested_fix, "Did you mean apply_discount?");
}

#[test]
fn an_edited_stale_caller_is_reported_once() {
    let fixture = Fixture::new(&[
        ("mail.py", "def send(to):\n    return to\ndef queue(to):\n    return to\n"),
        ("signup.py", "import mail\nmail.send('a')\nmail.queue('a')\n"),
    ]);
    fixture.write("mail.py", "def send(to, subject):\n    return to + subject\n");
    fixture.write("signup.py", "import mail\nmail.send('b')\nmail.queue('b')\n");

    let report = fixture.check();
    let rules = Vec::from_iter(report.findings.iter().map(|it| it.rule.as_str()));
    assert_eq!(rules, ["stale-call", "stale-reference"]);
}

#[test]
fn uses_that_cannot_be_resolved_are_not_verified() {
    let fixture = Fixture::new(&[
        (
            "cart.py",
            "class Cart:\n    def empty(self):\n        return 1\n    def add(self, item):\n        return item\n",
        ),
        ("pay.py", "def pay(thing):\n    thing.empty()\n    thing.add(1)\n"),
    ]);
    fixture.write(
        "cart.py",
        "class Cart:\n    def add(self, item, count):\n        return item * count\n",
    );

    let report = fixture.check();
    assert!(report.findings.iter().all(|it| it.file != "pay.py"));
    for place in ["empty at pay.py:2", "add at pay.py:3"] {
        assert!(
            report.not_verified.iter().any(|it| it.contains(place)),
            "{:?}",
            report.not_verified
        );
    }
}

#[test]
fn a_name_in_too_many_files_is_followed_as_far_as_the_bound() {
    let names = Vec::from_iter((0..150).map(|number| format!("caller{number}.py")));
    let mut files =
        Vec::from_iter(names.iter().map(|it| (it.as_str(), "import mail\nmail.send()\n")));
    files.push(("mail.py", "def send():\n    return 1\n"));
    let fixture = Fixture::new(&files);
    fixture.write("mail.py", "SENT = 0\n");

    let report = fixture.check();
    let found = of_rule(&report, "stale-reference");
    assert_eq!(found.len(), 20);
    assert!(found[0].related.len() > 20);
    assert!(report.not_verified.iter().any(|it| it.starts_with("Too many files mention")));
}
