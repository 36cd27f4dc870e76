use crate::sandbox::Sandbox;

const CART: &str = r#"package shop;

import java.util.List;

public class Cart {
    record Item(String name, int cents) {}

    static int price(Item item, int count) {
        if (count < 0) throw new IllegalArgumentException("negative");
        return item.cents * count;
    }

    static int total(List<Item> items) {
        int amount = 0, count = 0;
        for (Item item : items) {
            amount += price(item, ++count);
        }
        return amount;
    }

    public static void main(String[] arguments) {
        try {
            price(new Item("ink", 1), -1);
        } catch (IllegalArgumentException expected) {
            total(List.of(new Item("pen", 5), new Item("pad", 7)));
        }
    }
}
"#;

const CONFIG: &str = r#"[[run]]
name = "app"
command = ["sh", "-c", "javac -d out src/shop/Cart.java && java -cp out shop.Cart"]
"#;

#[test]
fn the_jdk_gives_values_and_calls() {
    needs!("javac");
    let cart = Sandbox::new(&[("afterpass.toml", CONFIG), ("src/shop/Cart.java", CART)]);
    let condition = r#"--if=item != null && item.name.equals("pad")"#;
    let debug =
        ["debug", "src/shop/Cart.java:16", "--run=app", condition, "--eval=items.size() + amount"];
    cart.debugs(&debug)
        .exits(0)
        .shows(&["Hit 1: Cart.total at src/shop/Cart.java:16", "  items.size() + amount = 7"])
        .shows(&[
            r#"  item = Item {name: "pad", cents: 7}"#,
            "  from Cart.main at src/shop/Cart.java:25",
        ]);
    cart.debugs(&["trace", "Cart.total", "price"]).exits(0).shows(&[
        r#"Cart.price(item=Item {name: "ink", cents: 1}, count=-1) threw IllegalArgumentException: negative"#,
        r#"Cart.total(items=[Item {name: "pen", cents: 5}, Item {name: "pad", cents: 7}]) -> 19"#,
        r#"  Cart.price(item=Item {name: "pen", cents: 5}, count=1) -> 5"#,
        r#"  Cart.price(item=Item {name: "pad", cents: 7}, count=2) -> 14"#,
    ]);
}
