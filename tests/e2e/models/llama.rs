//! Sessions against a real `llama-server`, if `AFTERPASS_TEST_LLAMA` holds its address.
//!
//! Its model is far too weak to fix anything, and so tests the wire and the checks.

use std::io::Write;

use serde_json::json;

use super::*;

#[test]
fn sessions_complete_in_both_apis_and_no_nonsense_is_accepted() {
    let Ok(url) = std::env::var("AFTERPASS_TEST_LLAMA") else {
        return writeln!(
            std::io::stderr(),
            "skipped models::llama: AFTERPASS_TEST_LLAMA is not set"
        )
        .unwrap();
    };
    in_both_apis(|api| {
        for (shop, stream) in [(swallowing(), true), (shop().break_total(), false)] {
            let model = format!(
                "api = '{api}'\nurl = '{url}'\nmodel = 'tiny'\nstream = {stream}\nmax-output = 96"
            );
            shop.configure(&format!("[models.flagship]\n{model}"));
            let before = shop.everything();
            let packet = shop.clean("--max-attempts 2 --token-budget 20000");
            let (spent, story) = (&packet["spent"], json!([packet["attempts"], packet["stops"]]));
            assert!(
                !matches!(
                    packet["stopReason"].as_str(),
                    None | Some("provider-error" | "interrupted")
                ),
                "{story:#}"
            );
            assert!(
                packet["patch"] == "" && !of_attempts(&packet, "result").contains(&"accepted"),
                "{story:#}"
            );
            assert!((1..=20_000).contains(&spent["tokens"].as_u64().unwrap()), "{spent}");
            assert!(
                spent["estimated"] == false && spent["cachedTokens"].as_u64() > Some(0),
                "{spent}"
            );
            assert_eq!(shop.everything(), before);
        }
    });
}
