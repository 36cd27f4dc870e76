use crate::sandbox::Sandbox;

const CART: &str = r#"fn price(cents: u32, count: u32) -> u32 {
    cents * count
}

pub fn total(first: u32, second: u32) -> u32 {
    let amount = price(first, 1);
    amount + price(second, 2)
}

#[test]
fn adds_up() {
    assert_eq!(total(5, 7), 19);
}
"#;

const MANIFEST: &str =
    "[package]\nname = \"cart\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\ndoctest = false\n";

#[test]
fn lldb_gives_values_and_calls() {
    needs!("lldb-dap");
    let cart = Sandbox::new(&[("Cargo.toml", MANIFEST), ("src/lib.rs", CART)]);
    cart.debugs(&[
        "debug",
        "src/lib.rs:2",
        "--test=adds_up",
        "--if=count == 2",
        "--eval=cents + 1",
    ])
    .exits(0)
    .shows(&["  cents + 1 = 8", "  cents = 7", "  count = 2"])
    .prints("at src/lib.rs:7");
    let calls =
        ["total(first=5, second=7)", "  price(cents=5, count=1)", "  price(cents=7, count=2)"];
    let output = cart.debugs(&["trace", "total", "price"]).exits(0).shows(&calls);
    assert!(!output.stdout.contains("Failing"), "{}", output.stdout);
}
