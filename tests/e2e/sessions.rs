//! Finding sessions again, also among damaged ones.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::sandbox::Sandbox;
use crate::shop::shop_without_tests;

fn start(shop: &Sandbox) -> String {
    shop.json("clean", 3)["session"].as_str().unwrap().to_owned()
}

#[test]
fn the_default_is_the_latest_and_a_prefix_will_do() {
    let shop = shop_without_tests().litter();
    shop.run("sessions").exits(0).prints("No sessions");
    shop.run("show").refuses("afterpass clean");
    let (first, second) = (start(&shop), start(&shop));
    shop.run("show").exits(0).prints(&second);
    shop.run(&format!("reject {}", &first[..6])).exits(0).prints(&first);
    shop.run("show nothing").refuses("afterpass sessions");
    assert_screen!("sessions", shop.run("sessions").exits(0).stdout);

    let log = &shop.state_files("log.jsonl")[0];
    for private in [log, log.parent().unwrap()] {
        assert_eq!(fs::metadata(private).unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn each_worktree_has_its_own_latest() {
    let shop = shop_without_tests().litter();
    let id = start(&shop);
    shop.git(&["worktree", "add", "--quiet", "../other"]);
    shop.run("-C ../other apply").refuses("no session");
    shop.run("-C ../other sessions --all-worktrees").exits(0).prints(&id);
    shop.run("apply --unverified").exits(0);
    shop.run(&format!("-C ../other undo {id}")).refuses("in that worktree");
}

#[test]
fn a_damaged_session_spoils_no_other_and_is_not_passed_over() {
    let shop = shop_without_tests().litter();
    let (first, _) = (start(&shop), start(&shop));
    fs::write(&shop.state_files("log.jsonl")[1], "not JSON\n").unwrap();
    shop.run("sessions").exits(0).prints(&first).prints("damaged");
    shop.run("apply --unverified").refuses("damaged");
    shop.run(&format!("apply {first} --unverified")).exits(0);
}

#[test]
fn a_newer_format_is_refused_and_left_as_it_is() {
    let shop = shop_without_tests().litter();
    start(&shop);
    let log = &shop.state_files("log.jsonl")[0];
    let newer = fs::read_to_string(log).unwrap().replacen("\"format\":1", "\"format\":2", 1) + "{";
    fs::write(log, &newer).unwrap();
    for command in ["show", "apply --unverified", "reject"] {
        shop.run(command).refuses("Upgrade");
    }
    assert_eq!(fs::read_to_string(log).unwrap(), newer);
}
