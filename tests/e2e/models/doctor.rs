//! `doctor`.

use afterpass_scripted::{Reply, Server};
use serde_json::json;

use super::*;
use crate::sandbox::Output;

#[test]
fn a_chosen_model_is_tested_with_none_of_the_repository() {
    in_both_apis(|api| {
        let shop = swallowing();
        let replies = [
            Reply::calls("read_file", json!({"path": "README.md"})),
            Reply::says("Hello!"),
            Reply::status(401, "", "no"),
        ];
        let server = shop.with_model(api, replies);
        shop.run("doctor").exits(0).prints("flagship-model").prints("called a tool");
        shop.run("doctor").exits(1).prints("may ignore `tools`");
        shop.run("doctor").exits(1).prints("wants a key");
        assert!(server.requests().iter().all(|it| !it.body.to_string().contains("shop")));
        shop.configure("[models.flagship]\napi = 'opnai'");
        shop.run("doctor").exits(1).prints("config.toml:2").prints("Did you mean `openai`?");
    });
}

#[test]
fn a_key_or_a_local_server_gets_its_one_step_and_is_not_used_unasked() {
    needs!("python3");
    let (shop, server) = (swallowing(), Server::playing([fix()]).unwrap());
    let variables =
        [("AFTERPASS_LOCAL_SERVERS", &*server.url), ("OPENAI_API_KEY", "a-key-for-the-model")];
    let run = |command: &str| Output::of(shop.command(command).envs(variables));
    run("doctor")
        .exits(0)
        .prints("Ready, without a model")
        .prints("OPENAI_API_KEY is set. To use it, add this to");
    assert_stops(&run("clean --format json").json(), &["no-model"]);
    assert!(
        server
            .requests()
            .iter()
            .all(|it| it.path == "/v1/models" && it.header("authorization").is_empty())
    );

    shop.configure(run("doctor --format json").json()["offers"][1]["settings"].as_str().unwrap());
    assert_stops(&run("clean --format json").json(), &[]);
    assert!(server.requests().iter().all(|it| it.header("authorization").is_empty()));
}
