//! `refs`, the targets that it shares with `rename`, and the impact in a packet.

use serde_json::Value;

use crate::sandbox::{Sandbox, each};

const SHAPES: &str = "\
class Shape:
    def area(self):
        raise NotImplementedError


class Square(Shape):
    def area(self):
        return 4


class Tile(Square):
    pass


def largest(shape: Shape):
    return shape.area()
";

const REPORT: &str = "\
from geometry.shapes import Square, largest


def summary():
    return Square().area()


def guess(thing):
    return thing.area()


def page():
    return largest(Square())
";

const TESTS: &str = "\
import unittest

import report


class ReportTest(unittest.TestCase):
    def test_page(self):
        self.assertTrue(report.page())

    def test_nothing(self):
        self.assertTrue(report.__name__)
";

fn geometry() -> Sandbox {
    Sandbox::new(&[
        ("geometry/__init__.py", ""),
        ("geometry/shapes.py", SHAPES),
        ("report.py", REPORT),
        ("test_report.py", TESTS),
    ])
}

fn place(symbol: &Value) -> String {
    format!("{}:{}", symbol["file"].as_str().unwrap(), symbol["line"])
}

#[test]
fn it_lists_references_callers_and_implementations() {
    let sandbox = geometry();
    assert_screen!("refs", sandbox.run("refs Square.area").exits(0).stdout);
    let method = sandbox.json("refs Shape.area", 0);
    assert_eq!(each(&method["references"], "certainty"), ["resolved", "unknown"]);
    assert_eq!(each(&method["callers"], "name"), ["guess", "largest"]);
    assert_eq!(each(&method["implementations"], "container"), ["Square"]);
    assert_eq!(each(&sandbox.json("refs Shape", 0)["implementations"], "name"), ["Square", "Tile"]);
    let kinds = sandbox.json("refs largest", 0);
    assert_eq!(each(&kinds["references"], "kind"), ["call", "import"]);
}

#[test]
fn a_target_is_a_name_or_a_place() {
    let sandbox = geometry();
    let absolute = format!("refs {}:7", sandbox.path("geometry/shapes.py").display());
    for arguments in [
        "refs Square.area",
        "refs Square::area",
        "refs Square#area()",
        "refs geometry.shapes.Square.area",
        "refs geometry.Square.area",
        "refs Tile.area",
        "refs geometry/shapes.py:Square.area",
        "refs geometry/shapes.py:7",
        "refs report.py:5:22",
        "-C geometry refs shapes.py:7:9",
        "-C geometry refs ../report.py:5:21",
        "-C geometry refs geometry/shapes.py:7",
        &absolute,
    ] {
        assert_eq!(
            place(&sandbox.json(arguments, 0)["symbol"]),
            "geometry/shapes.py:7",
            "{arguments}"
        );
    }
}

#[test]
fn a_name_that_fits_several_lists_them_as_targets() {
    let sandbox = geometry();
    let error = sandbox.run("-C geometry refs area").refuses("`area` fits 2 symbols").stderr;
    let targets = Vec::from_iter(error.split_whitespace().filter(|word| word.contains(".py:")));
    assert_eq!(targets, ["shapes.py:2:9", "shapes.py:7:9"]);
    sandbox.run(&format!("-C geometry refs {}", targets[0])).exits(0).prints("Shape.area");
}

#[test]
fn a_target_that_names_nothing_gets_its_cause_and_a_remedy() {
    let sandbox = geometry();
    for (target, text) in [
        ("largets", "Did you mean `largest`?"),
        ("Shape.largest", "Did you mean `largest`?"),
        ("shapes.py:3", "Did you mean geometry/shapes.py?"),
        ("report.py", "is a file, not a symbol"),
        ("report.py:0", "has no line 0"),
        ("report.py:99999999999", "Give a line from 1 to 13."),
        ("report.py:2", "there is no name at report.py:2"),
        ("report.py:5:900", "there is no name"),
        ("report.py:9:18", "it is unknown what `area` means"),
        ("test_report.py:6:27", "`TestCase` is not the project's own"),
        ("../elsewhere.py:1", "there is no file"),
        ("::", "names nothing"),
    ] {
        sandbox.run(&format!("refs {target}")).refuses(text);
    }
}

#[test]
fn the_packet_has_the_callers_and_tests_of_what_changed() {
    let sandbox = geometry();
    sandbox.edit("geometry/shapes.py", "return 4", "return 2 * 2");
    sandbox.edit("geometry/shapes.py", "class Tile(Square):\n    pass", "SIDES = 4");
    sandbox.edit("report.py", "def page():", "def page( ):  # the first");
    sandbox.run("clean");

    let impact = &sandbox.json("show", 0)["impact"];
    let changes = Vec::from_iter(
        (impact["symbols"].as_array().unwrap().iter())
            .map(|it| (it["name"].as_str().unwrap(), it["change"].as_str().unwrap())),
    );
    assert_eq!(changes, [("area", "modified"), ("SIDES", "added"), ("Tile", "removed")]);
    let area = &impact["symbols"][0];
    assert_eq!(each(&area["callers"], "name"), ["largest", "summary"]);
    assert_eq!(
        (each(&area["tests"], "name"), &area["unknownUses"]),
        (vec!["test_page"], &1.into())
    );
    assert_eq!((&impact["tests"], &impact["limits"]), (&area["tests"], &Value::Array(Vec::new())));
    for format in ["text", "markdown"] {
        sandbox
            .run(&format!("show --format {format}"))
            .prints("3 symbols changed, reached by 1 test");
    }
    assert_eq!(sandbox.run("check --format json").json().get("impact"), None);
}

#[test]
fn the_impact_says_where_it_stopped() {
    let chain = (1..=12).map(|n| format!("\n\ndef step{n}():\n    return step{}()\n", n - 1));
    let steps = "def step0():\n    return 1\n".to_owned() + &String::from_iter(chain);
    let sandbox = Sandbox::new(&[("steps.py", &steps)]);
    sandbox.edit("steps.py", "return 1", "return 2");
    sandbox.run("clean").prints("Callers were followed only 8 levels up.");
}

#[test]
fn a_session_that_was_logged_without_an_impact_still_opens() {
    let sandbox = geometry();
    sandbox.edit("geometry/shapes.py", "return 4", "return 5");
    sandbox.run("clean");
    let log = &sandbox.state_files(".jsonl")[0];
    let without_impact = |line: &str| {
        let mut event: Value = serde_json::from_str(line).unwrap();
        event.as_object_mut().unwrap().remove("impact");
        format!("{event}\n")
    };
    let events = std::fs::read_to_string(log).unwrap();
    std::fs::write(log, String::from_iter(events.lines().map(without_impact))).unwrap();
    assert_eq!(sandbox.json("show", 0)["impact"], Value::Null);
}
