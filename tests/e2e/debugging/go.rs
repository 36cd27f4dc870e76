use crate::sandbox::Sandbox;

const CART: &str = r#"package cart

type Item struct {
	Name  string
	Cents int
}

func price(item Item, count int) (cents int, ok bool) {
	return item.Cents * count, count > 0
}

func Total(items []Item) int {
	amount := 0
	for index, item := range items {
		cents, _ := price(item, index+1)
		amount += cents
	}
	return amount
}
"#;

const TESTS: &str = r#"package cart

import "testing"

func TestTotal(t *testing.T) {
	if got := Total([]Item{{"pen", 5}, {"pad", 7}}); got != 19 {
		t.Errorf("got %d", got)
	}
}
"#;

pub fn cart() -> Sandbox {
    let module = "module example.test/cart\n\ngo 1.19\n";
    Sandbox::new(&[("go.mod", module), ("cart.go", CART), ("cart_test.go", TESTS)])
}

#[test]
fn delve_gives_values_and_calls() {
    needs!("go");
    needs!("dlv");
    let cart = cart();
    cart.debugs(&[
        "debug",
        "cart.go:16",
        "--test=TestTotal",
        "--if=index == 1",
        "--eval=amount+cents",
    ])
    .exits(0)
    .shows(&["Hit 1: cart.Total at cart.go:16", "  amount+cents = 19"])
    .shows(&[r#"  item = cart.Item {Name: "pad", Cents: 7}"#])
    .shows(&["  from cart.TestTotal at cart_test.go:6"]);
    let output = cart.debugs(&["trace", "Total", "price"]).exits(0).shows(&[
        r#"Total(items=[]cart.Item [{Name: "pen", Cents: 5},{Name: "pad", Cents: 7}]) -> 19"#,
        r#"  price(item=cart.Item {Name: "pen", Cents: 5}, count=1) -> 5, true"#,
        r#"  price(item=cart.Item {Name: "pad", Cents: 7}, count=2) -> 14, true"#,
    ]);
    assert!(!output.stdout.contains("Failing"), "{}", output.stdout);
}
