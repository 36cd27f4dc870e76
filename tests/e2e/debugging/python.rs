use super::value_of;
use crate::sandbox::Sandbox;
use crate::shop::CONFIG;

const CART: &str = r#"class Item:
    def __init__(self, name, cents):
        self.name = name
        self.cents = cents


def price(item, count):
    if count < 0:
        raise ValueError("negative")
    return item.cents * count


def total(items, password):
    header = "Basic " + password
    amount = 0
    for count, item in enumerate(items, 1):
        amount += price(item, count)
    return amount
"#;

const TESTS: &str = r#"import unittest

from cart import Item, price, total


class CartTest(unittest.TestCase):
    def test_negative(self):
        self.assertRaises(ValueError, price, Item("ink", 1), -1)

    def test_total(self):
        items = [Item("pen", 5), Item("pad", 7)]
        amount = total(items, "open" + "sesame")
        self.assertEqual(amount, 19)
"#;

pub fn cart() -> Sandbox {
    Sandbox::new(&[("afterpass.toml", CONFIG), ("cart.py", CART), ("test_cart.py", TESTS)])
}

#[test]
fn a_conditional_breakpoint_gives_values_without_secrets() {
    needs!("debugpy");
    let cart = cart();
    let before = cart.everything();
    let output = cart.debugs(&[
        "debug",
        "cart.py:17",
        "--test=test_total",
        "--if=count == 2",
        "--eval=item.cents * count",
        "--eval=absent",
        "--depth=2",
        "--format=json",
    ]);
    assert!(!output.stdout.contains("sesame"), "{}", output.stdout);
    let recording = output.exits(0).json();
    let hit = &recording["hits"][0];
    let values = ["amount", "item", "password", "header"].map(|it| value_of(&hit["variables"], it));
    assert_eq!(values, ["5", "Item {cents: 7, name: 'pad'}", "***", "'Basic ***'"]);
    assert_eq!(value_of(&hit["expressions"], "item.cents * count"), "14");
    assert_eq!(hit["expressions"][1]["failed"], true);
    let stack = serde_json::json!([
        {"function": "total", "file": "cart.py", "line": 17},
        {"function": "test_total", "file": "test_cart.py", "line": 12},
    ]);
    assert_eq!(hit["stack"], stack);
    assert_eq!(cart.everything(), before);
}

#[test]
fn the_changed_functions_are_traced_within_the_limits() {
    needs!("python3");
    let cart = cart();
    cart.edit("cart.py", "item.cents * count", "count * item.cents");
    cart.edit("cart.py", "amount = 0", "amount = int()");
    let outer = "total(items=[Item {name: 'pen', cents: 5}, Item {name: 'pad', cents: 7}], password=***) -> 19";
    cart.run("trace").exits(0).shows(&[
        "price(item=Item {name: 'ink', cents: 1}, count=-1) threw ValueError('negative')",
        outer,
        "  price(item=Item {name: 'pen', cents: 5}, count=1) -> 5",
        "  price(item=Item {name: 'pad', cents: 7}, count=2) -> 14",
    ]);
    cart.run("trace --test test_total --depth 1").shows(&["", outer, ""]).prints("Raise --depth");
    cart.run("trace --test test_total --hits 1").shows(&["", outer, ""]).prints("Raise --hits");
}
