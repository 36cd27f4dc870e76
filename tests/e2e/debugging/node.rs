use super::on_path;
use crate::sandbox::Sandbox;

const CART: &str = r#"function price(item, count) {
  if (count < 0) throw new RangeError("negative");
  return item.cents * count;
}

async function total(items) {
  let amount = 0;
  for (const [index, item] of items.entries()) {
    amount += price(item, index + 1);
    await null;
  }
  return amount;
}

module.exports = { price, total };
"#;

const TESTS: &str = r#"const assert = require("node:assert");
const { price, total } = require("./cart.js");

test("refuses", () => assert.throws(() => price({ cents: 1 }, -1)));
test("adds up", async () => {
  assert.equal(await total([{ cents: 5 }, { cents: 7, apiKey: "opensesame" }]), 19);
});
"#;

fn config(command: &[&str]) -> String {
    format!("[[run]]\nname = \"unit\"\ncommand = {command:?}\n")
}

pub fn cart() -> Sandbox {
    let tests = format!("const {{ test }} = require(\"node:test\");\n{TESTS}");
    let config = config(&["node", "--test"]);
    Sandbox::new(&[("afterpass.toml", &config), ("cart.js", CART), ("cart.test.js", &tests)])
}

fn gives_values_and_calls(cart: &Sandbox) {
    let debug = ["debug", "cart.js:9", "--test=adds up", "--if=index === 1", "--eval=amount * 2"];
    cart.debugs(&debug).exits(0).shows(&[
        "Hit 1: total at cart.js:9",
        "  amount * 2 = 10",
        "  index = 1",
        "  item = {cents: 7, apiKey: ***}",
    ]);
    cart.debugs(&["trace", "price", "total"]).exits(0).shows(&[
        "price(item={cents: 1}, count=-1) threw RangeError: negative",
        "total(items=[{cents: 5}, {cents: 7, apiKey: ***}]) -> 19",
        "  price(item={cents: 5}, count=1) -> 5",
        "  price(item={cents: 7, apiKey: ***}, count=2) -> 14",
    ]);
}

#[test]
fn nodes_own_runner_gives_values_and_calls() {
    needs!("node");
    gives_values_and_calls(&cart());
}

#[test]
fn jest_does_so_through_its_source_maps() {
    needs!("jest");
    let config = config(&["jest"]);
    let files = [
        ("afterpass.toml", &*config),
        ("package.json", "{}"),
        ("cart.js", CART),
        ("cart.test.js", TESTS),
    ];
    gives_values_and_calls(&Sandbox::new(&files));
}

#[test]
fn vitest_stops_in_typescript() {
    needs!("vitest");
    let code = "interface Item {\n  cents: number;\n}\n\nexport const sum = (items: Item[]): number => {\n  \
                let amount = 0;\n  for (const item of items) {\n    amount += item.cents;\n  }\n  return amount;\n};\n";
    let tests = "import { sum } from './cart';\ntest('adds', () => { sum([{ cents: 5 }, { cents: 7 }]); });\n";
    let config = config(&[on_path("vitest").unwrap().to_str().unwrap(), "run", "--globals"]);
    let cart =
        Sandbox::new(&[("afterpass.toml", &config), ("cart.ts", code), ("cart.test.ts", tests)]);
    cart.debugs(&["debug", "cart.ts:10"])
        .exits(0)
        .shows(&["  amount = 12"])
        .prints("at cart.test.ts:2");
    cart.debugs(&["trace", "sum"]).exits(0).shows(&["sum(items=[{cents: 5}, {cents: 7}]) -> 12"]);
}
