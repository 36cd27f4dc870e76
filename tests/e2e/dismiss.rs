//! `dismiss`.

use std::fs;
use std::process::Stdio;

use crate::sandbox::{Output, each};
use crate::shop::{shop, shop_without_tests};

#[test]
fn a_dismissal_survives_moved_lines_until_it_is_undone() {
    let shop = shop().swallow_errors();
    let report = shop.json("check", 1);
    let id = report["findings"][0]["id"].as_str().unwrap();
    shop.run(&format!("dismiss {} --reason optional", &id[..5])).exits(0).prints(id);
    shop.run(&format!("dismiss {id}")).exits(0);
    shop.edit("shop.py", "import json\n", "import json\n\n# Sums.\n");
    shop.run("check").exits(0).prints("1 finding dismissed");
    assert_eq!(each(&shop.json("dismiss --list", 0)["dismissals"], "reason"), ["optional"]);

    shop.run(&format!("dismiss --undo {id}")).exits(0);
    shop.run("check").exits(1).prints(id);
    shop.run(&format!("dismiss --undo {id}")).refuses("--list");
    shop.run("dismiss nothing").refuses("afterpass check");
    shop.run("dismiss --list").exits(0).prints("No finding");
}

#[test]
fn ids_are_found_by_change_flags_and_in_sessions() {
    let shop = shop_without_tests().litter();
    shop.commit();
    shop.git(&["checkout", "--quiet", "main"]);
    let report = shop.json("check --commit work", 1);
    let ids = each(&report["findings"], "id");
    shop.run(&format!("dismiss {}", ids[0])).exits(2);
    shop.run(&format!("dismiss {} --commit work", ids[0])).exits(0);
    assert_eq!(each(&shop.json("clean --commit work", 3)["fixed"], "id"), [ids[1]]);
    shop.run(&format!("dismiss {}", ids[1])).exits(0);
    shop.run("check --commit work").exits(0);
}

#[test]
fn dismissals_at_the_same_time_are_all_kept() {
    let shop = shop().litter().swallow_errors();
    let report = shop.json("check", 1);
    let ids = each(&report["findings"], "id");
    let start = |id| shop.command(&format!("dismiss {id}")).stdout(Stdio::piped()).spawn().unwrap();
    for child in Vec::from_iter(ids.iter().map(start)) {
        Output::from(child.wait_with_output().unwrap()).exits(0);
    }
    assert_eq!(each(&shop.json("dismiss --list", 0)["dismissals"], "id"), ids);

    let file = shop
        .state_files(".json")
        .into_iter()
        .find(|it| it.parent().unwrap().ends_with("dismissals"))
        .unwrap();
    for (content, error) in [(r#"{"format": 2}"#, "Upgrade"), ("{", "damaged")] {
        fs::write(&file, content).unwrap();
        shop.run(&format!("dismiss {}", ids[0])).refuses(error);
        assert_eq!(fs::read_to_string(&file).unwrap(), content);
    }
}
