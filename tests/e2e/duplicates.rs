//! `clean` replaces an exact private copy with a call of the original.

use crate::sandbox::{Sandbox, each};
use crate::shop::{shop_with, test_module};

const ORIGINAL: &str = "import math


def taxed(prices, rate):
    amount = 0
    for price in prices:
        if price > 0 and not math.isnan(price):
            amount += abs(price)
    amount = amount * (1 + rate)
    return math.floor(amount)
";

const CALLER: &str = "

def bill(prices):
    return _gross(prices, 0.5)
";

/// A new module with a copy of `taxed`, and a test of it with this one line.
fn copied(assertion: &str) -> Sandbox {
    let shop = shop_with(&[("tax.py", ORIGINAL)]);
    shop.write("bill.py", ORIGINAL.replace("taxed", "_gross").replace("amount", "net") + CALLER);
    shop.write("test_bill.py", test_module(&["bill"], &[assertion]));
    shop
}

#[test]
fn the_copy_and_its_import_go_and_the_tests_pass() {
    needs!("python3");
    let shop = copied("self.assertEqual(bill.bill([4, 6]), 15)");
    let packet = shop.json("clean", 0);
    assert_eq!(packet["outcome"], "needs-approval");
    assert_eq!(packet["verification"]["status"], "passed");
    assert_eq!(each(&packet["fixed"], "rule"), ["duplicate-function"]);

    shop.run("apply").exits(0);
    let expected = format!("from tax import taxed\n{}", CALLER.replace("_gross", "taxed"));
    assert_eq!(shop.read("bill.py"), expected);
    assert_eq!(shop.read("tax.py"), ORIGINAL);
    shop.run("check").exits(0);
}

#[test]
fn a_replacement_that_breaks_a_test_is_dropped() {
    needs!("python3");
    let shop = copied("self.assertEqual(vars(bill)['_gr' + 'oss']([4, 6], 0), bill.bill([7]))");
    let packet = shop.json("clean", 3);
    assert_eq!(packet["patch"], "");
    assert!(each(&packet["findings"], "rule").contains(&"duplicate-function"), "{packet:#}");
}

#[test]
fn callers_in_other_files_of_a_package_are_rewritten_too() {
    needs!("go");
    let sum = "func Sum(prices []float64, rate float64) float64 {
\tamount := 0.0
\tfor _, price := range prices {
\t\tif price > 0 && !math.IsNaN(price) {
\t\t\tamount += math.Abs(price)
\t\t}
\t}
\treturn math.Floor(amount * (1 + rate))
}
";
    let shop = Sandbox::new(&[
        ("go.mod", "module example.com/shop\n\ngo 1.18\n"),
        ("tax/tax.go", &format!("package tax\n\nimport \"math\"\n\n{sum}")),
    ]);
    let net = "\nfunc Net() float64 { return gross([]float64{4}, 0) }\n";
    let copy = sum.replace("Sum", "gross");
    shop.write("bill/net.go", format!("package bill\n\nimport \"math\"\n\n{copy}{net}"));
    let bill = "package bill\n\nfunc Bill() float64 { return gross([]float64{4}, 0.5) }\n";
    shop.write("bill/bill.go", bill);
    let test = "package bill\n\nimport \"testing\"\n\nfunc TestBill(t *testing.T) {
\tif Bill() != 6 || Net() != 4 {\n\t\tt.Fatal(Bill(), Net())\n\t}\n}\n";
    shop.write("bill/bill_test.go", test);

    let packet = shop.json("clean", 0);
    assert_eq!(packet["verification"]["status"], "passed");
    assert_eq!(each(&packet["edits"], "file"), ["bill/bill.go", "bill/net.go"]);
    shop.run("apply").exits(0);
    let import = "package bill\n\nimport \"example.com/shop/tax\"\n";
    assert_eq!(shop.read("bill/net.go"), format!("{import}{}", net.replace("gross", "tax.Sum")));
}
