//! Each output format, colour, and repository text that tries to be more than text.

use serde_json::json;

use crate::sandbox::Output;
use crate::shop::{shop, shop_without_tests};

#[test]
fn brief_and_markdown() {
    needs!("coverage");
    let shop = shop().litter().swallow_errors();
    assert_screen!("brief", shop.run("clean --format brief").exits(3).stdout);
    assert_screen!("markdown", shop.run("show --format markdown").exits(0).stdout);
}

#[test]
fn json_has_the_documented_keys() {
    let packet = shop_without_tests().litter().swallow_errors().json("clean", 3);
    let expected = [
        (
            &packet,
            "change findings notVerified verification session outcome stopReason stopReasons patch edits fixed attempts spent",
        ),
        (&packet["change"], "base head files"),
        (
            &packet["findings"][0],
            "id rule category severity source file line endLine column endColumn claim quote evidence related suggestedFix",
        ),
        (&packet["edits"][0], "file symbol reason finding"),
        (&packet["spent"], "tokens cachedTokens costUsd seconds"),
    ];
    for (object, keys) in expected {
        keys.split(' ').for_each(|key| assert!(object.get(key).is_some(), "no {key} in {object}"));
    }
    assert_eq!(packet["schemaVersion"], 1);
}

#[test]
fn sarif_has_rules_places_fixes_and_fingerprints() {
    let shop = shop();
    shop.write("a b/é#1.py", "import os\n\nexit(0)\n");
    let finding = &shop.json("check", 1)["findings"][0];
    let sarif = shop.run("check --format sarif").exits(1).json();
    let (run, result) = (&sarif["runs"][0], &sarif["runs"][0]["results"][0]);
    assert_eq!(
        (&sarif["version"], &run["columnKind"]),
        (&json!("2.1.0"), &json!("unicodeCodePoints"))
    );
    let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!(
        [&rule["id"], &result["ruleId"], &result["level"]],
        ["unused-import", "unused-import", "warning"]
    );
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "a%20b/%C3%A9%231.py");
    assert_eq!(place["region"]["startColumn"], finding["column"]);
    assert_eq!(result["partialFingerprints"]["afterpassId/v1"], finding["id"]);
    let deleted = &result["fixes"][0]["artifactChanges"][0]["replacements"][0]["deletedRegion"];
    assert_eq!(deleted["startLine"], 1);
}

#[test]
fn colour_only_where_it_is_wanted() {
    let shop = shop().litter();
    let is_coloured = |variables: &[(&str, &str)]| {
        Output::of(shop.command("check").envs(variables.iter().copied())).stdout.contains('\x1b')
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!is_coloured(&[("CLICOLOR_FORCE", "0")]));
    assert!(!is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn repository_text_stays_text() {
    let shop = shop_without_tests();
    let nasty = "\x1b[2J\u{9b}\u{202e}<img src=x>```";
    let code = format!(
        "import os\n# {nasty}\ntry:\n    exit(0)\nexcept Exception:  # {nasty}\n    pass\n"
    );
    shop.write(&format!("{nasty}\n# heading.py"), code);
    Output::of(shop.command("clean --task").arg(nasty)).exits(3);
    for format in ["text", "json", "brief", "markdown", "sarif"] {
        let stdout = shop.run(&format!("show --format {format}")).exits(0).prints("img src").stdout;
        assert!(!stdout.contains(['\x1b', '\u{9b}', '\u{202e}']), "{format}:\n{stdout}");
        assert!(!stdout.contains("\n# heading"), "{format}:\n{stdout}");
    }
    shop.run("show --format markdown").prints("\n````diff\n").prints(r"\<img src=x\>");
    assert!(!shop.run("apply --unverified").exits(0).stdout.contains('\x1b'));
    assert!(!Output::of(shop.command("show").arg(nasty)).exits(2).stderr.contains('\x1b'));
}
