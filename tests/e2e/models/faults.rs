//! Servers and replies that are wrong.

use afterpass_scripted::{Quirk, Reply, Server};
use serde_json::json;

use super::*;
use crate::sandbox::Output;

fn error(status: u16, message: &str) -> Reply {
    Reply::status(status, "retry-after: 0", &json!({"error": {"message": message}}).to_string())
}

#[test]
fn a_wrong_key_name_or_address_is_named_at_once_and_loses_no_safe_fix() {
    needs!("python3");
    in_both_apis(|api| {
        let shop = swallowing().litter();
        for (reply, cause) in [
            (
                error(401, "Incorrect key: a-key-for-the-model"),
                "refused the key in MODEL_PHRASE (HTTP 401: Incorrect key: ***)",
            ),
            (
                error(404, "no such model"),
                "was not found (HTTP 404: no such model). Correct `model` or `url`",
            ),
            (Reply::status(200, "", "<html>"), "Correct `api` or `url`"),
            (Reply::status(307, "location: /v1/elsewhere", ""), "HTTP 307"),
            (error(400, "this model does not support tools"), "does not take `tools`"),
        ] {
            let server = Server::playing([reply]).unwrap();
            shop.configure(&(server.settings("flagship", api) + "key-env = 'MODEL_PHRASE'"));
            let mut clean = shop.command("clean --format json");
            let packet =
                Output::of(clean.env("MODEL_PHRASE", "a-key-for-the-model")).exits(3).json();
            assert_stops(&packet, &["provider-error"]);
            assert_has(&packet["stops"][0]["detail"], cause);
            assert_has(&packet["patch"], "-import os");
            let [request] = &server.requests()[..] else { panic!("it was tried again") };
            let header =
                request.header(if api == "openai" { "authorization" } else { "x-api-key" });
            assert!(header.ends_with("a-key-for-the-model") && packet["spent"]["tokens"] == 0);
        }
        assert_has(&shop.clean("")["stops"], "MODEL_PHRASE, which is not set");
    });
}

#[test]
fn a_server_that_is_not_there_is_named() {
    needs!("python3");
    // Bound and not listening, so that nothing else can have the port.
    use rustix::net::{AddressFamily, SocketType, bind, getsockname, socket};
    let closed = socket(AddressFamily::INET, SocketType::STREAM, None).unwrap();
    bind(&closed, &"127.0.0.1:0".parse::<std::net::SocketAddr>().unwrap()).unwrap();
    let address = std::net::SocketAddr::try_from(getsockname(&closed).unwrap()).unwrap();
    let shop = swallowing();
    shop.configure(&format!(
        "[models.flagship]\napi = 'openai'\nmodel = 'm'\nurl = 'http://{address}'"
    ));
    assert_has(
        &shop.clean("")["stops"],
        &format!("http://{address}/v1/chat/completions cannot be reached"),
    );
}

#[test]
fn passing_faults_get_a_few_more_tries() {
    needs!("python3");
    in_both_apis(|api| {
        let shop = swallowing();
        let server = shop.with_model(
            api,
            [error(429, "slow down"), error(529, "overloaded"), fix().with(Quirk::Dropped), fix()],
        );
        let packet = shop.clean("");
        assert_stops(&packet, &[]);
        assert_eq!((server.requests().len(), &packet["spent"]["estimated"]), (5, &json!(true)));

        let server = shop.with_model(api, [fix()].into_iter().chain(vec![error(503, "down"); 9]));
        assert_stops(&shop.clean(""), &[]);
        assert_eq!(server.requests().len(), 5);

        let server = shop.with_model(api, [Reply::status(429, "retry-after: 3600", "")]);
        assert_has(&shop.clean("")["stops"], "left alone for 3600 s");
        assert_eq!(server.requests().len(), 1);
    });
}

#[test]
fn a_context_that_is_too_long_is_compacted_and_then_given_up() {
    needs!("python3");
    in_both_apis(|api| {
        let notes = String::from_iter((0..900).map(|it| format!("note {it}\n")));
        let shop = crate::shop::shop_with(&[("notes.txt", &notes)]).swallow_errors();
        let (read, full) = (
            Reply::calls("read_file", json!({"path": "notes.txt"})),
            error(400, "prompt is too long"),
        );
        let server = shop.with_model(api, [read, full.clone(), fix()]);
        assert_stops(&shop.clean(""), &[]);
        let told = told(&server);
        assert!(told[1].contains("Read on with start_line") && told[2].len() < told[1].len() / 3);

        shop.with_model(api, vec![full; 9]);
        assert_has(&shop.clean("")["stops"], "has too small a context");
    });
}

#[test]
fn sloppy_replies_are_read_where_they_are_unambiguous() {
    needs!("python3");
    let arguments = json!({"path": "shop.py", "old": SWALLOW, "new": RAISE});
    let in_message =
        format!("```json\n{}\n```", json!({"name": "edit_file", "arguments": arguments}));
    let look = Reply::calls("check", json!({}));
    in_both_apis(|api| {
        let shop = swallowing();
        for reply in [
            look.clone().and(fix()).with(Quirk::Sloppy),
            look.clone().and(fix()).with(Quirk::Sloppy).with(Quirk::Whole),
            Reply::calls("edit_file", format!("```json\n{arguments}\n```").into()),
            Reply::says(&in_message),
        ] {
            shop.with_model(api, [reply]);
            assert_stops(&shop.clean("--max-attempts 1"), &[]);
        }
        let server =
            shop.with_model(api, [fix().with(Quirk::NoUsage), done().with(Quirk::NoUsage)]);
        let spent = &shop.clean("")["spent"];
        let billed: u64 =
            server.requests().iter().map(|it| it.billed.input + it.billed.output).sum();
        assert!(spent["estimated"] == true && spent["tokens"].as_u64() >= Some(billed), "{spent}");
    });
}

#[test]
fn a_broken_or_cut_off_reply_gets_one_more_try() {
    needs!("python3");
    let (broken, cut) = (
        Reply::calls("edit_file", r#"{"path": "shop.py", "ol"#.into()),
        futile("Half").with(Quirk::CutOff),
    );
    in_both_apis(|api| {
        let shop = swallowing();
        for wrong in [broken.clone(), cut.clone(), Reply::says("On and on").with(Quirk::Endless)] {
            shop.with_model(api, [wrong.clone(), fix()]);
            let packet = shop.clean("--max-attempts 1");
            assert_stops(&packet, &[]);
            let server = shop.with_model(api, [wrong.clone(), wrong, fix()]);
            let packet = shop.clean("--max-attempts 1");
            assert_eq!((server.requests().len(), &packet["attempts"][0]["files"]), (2, &json!([])));
            assert_has(&packet["attempts"][0]["detail"], "cut off or unreadable");
        }
    });
}

#[test]
fn a_server_that_ignores_tools_or_wants_the_newer_limit_is_noticed() {
    needs!("python3");
    let shop = swallowing();
    let server = shop.with_model(
        "openai",
        [error(400, "Unsupported parameter: 'max_tokens'"), Reply::says("Sure!")],
    );
    let packet = shop.clean("");
    assert_stops(&packet, &["repeated-hypothesis"]);
    assert_has(&packet["notVerified"], "may be ignoring `tools`");
    assert_eq!(server.requests()[1].body["max_completion_tokens"], 8192);
}

#[test]
fn a_helpers_wrong_name_and_a_context_that_nothing_fits_are_named() {
    needs!("python3");
    let shop = swallowing();
    let small = Server::playing([done(), error(404, "no such model")]).unwrap();
    let flagship =
        Server::playing([Reply::calls("delegate", json!({"question": "Why?"}))]).unwrap();
    shop.configure(&(small.settings("small", "openai") + &flagship.settings("flagship", "openai")));
    assert_has(&shop.clean("")["stops"], "under [models.small]");
    shop.configure(&(flagship.settings("flagship", "openai") + "context = 1024"));
    assert_has(&shop.clean("")["stops"], "has too small a context (1024 tokens)");
    assert_eq!(flagship.requests().len(), 1);
}
