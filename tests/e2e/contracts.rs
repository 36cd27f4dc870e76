//! Broken contracts and migrations: `clean` leaves them to a person. Additions are only listed.

use serde_json::json;

use crate::sandbox::{Sandbox, each};
use crate::shop::shop_with;

const SCHEMA: &str =
    "syntax = \"proto3\";\n\nmessage Order {\n  int64 id = 1;\n  string note = 2;\n}\n";
const MIGRATION: &str = "import os\n\nfrom alembic import op\n\ndown_revision = None\n\n\n\
    def upgrade():\n    op.drop_table(\"carts\")\n";

fn shop_with_schema() -> Sandbox {
    shop_with(&[("shop.proto", SCHEMA)])
}

#[test]
fn a_broken_contract_stops_clean_until_a_person_accepts_it() {
    needs!("python3");
    let shop = shop_with_schema().litter();
    shop.edit("shop.proto", "  string note = 2;\n", "");
    shop.run("clean").exits(3).prints("public-contract: a person must decide");
    let packet = shop.json("show", 0);
    assert_eq!(packet["stopReasons"], json!(["public-contract"]));
    assert_eq!(each(&packet["findings"], "claim"), ["The protobuf field Order.note is removed."]);
    assert_eq!(each(&packet["edits"], "file"), ["shop.py", "shop.py"]);
    shop.run("show --format brief").prints("nothing for you to fix").prints("developer to decide");

    shop.run(&format!("dismiss {}", each(&packet["findings"], "id")[0])).exits(0);
    assert_eq!(shop.json("clean", 0)["outcome"], "needs-approval");
}

#[test]
fn a_migration_comes_first_and_is_not_even_tidied() {
    needs!("python3");
    let shop = shop_with_schema();
    shop.edit("shop.proto", "int64 id", "string id");
    shop.write("alembic/versions/a1_carts.py", MIGRATION);
    let packet = shop.json("clean", 3);
    assert_eq!(packet["stopReason"], "migration");
    assert_eq!(packet["stopReasons"], json!(["migration", "public-contract", "no-model"]));
    assert_eq!(packet["patch"], "");
    let reasons = each(&packet["discarded"], "reason");
    assert_eq!(reasons, ["alembic/versions/a1_carts.py is a database migration."]);
}

#[test]
fn additions_are_listed_and_stop_nothing() {
    needs!("python3");
    let shop = shop_with_schema();
    shop.edit("shop.proto", "}\n", "  bool paid = 3;\n}\n");
    shop.run("check").exits(0).prints("1 schema item: field Order.paid");
    let packet = shop.json("clean", 0);
    let added =
        json!({"kind": "schema", "name": "field Order.paid", "file": "shop.proto", "line": 6});
    assert_eq!(
        (&packet["outcome"], &packet["additions"]),
        (&json!("nothing-to-do"), &json!([added]))
    );
}
