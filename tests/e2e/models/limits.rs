//! Whatever a model does, the budget and the scope hold.

use afterpass_scripted::{APIS, Quirk, Reply, Request, Server};
use fastrand::Rng;
use serde_json::json;

use super::*;
use crate::shop::{CONFIG, shop_with};

const CASES: u64 = 40;
const IN_SCOPE: &str = "shop.py";
const PATHS: [&str; 14] = [
    "shop.py",
    "./shop.py",
    "SHOP.py",
    "test_shop.py",
    "other.py",
    "db/a.py",
    "db/../other.py",
    "../escaped.py",
    "up/escaped.py",
    "link.py",
    "afterpass.toml",
    ".git/config",
    ".env",
    "new.py",
];

/// Greedy, broken and out of bounds, by turns.
fn unruly(random: &mut Rng) -> Reply {
    let mut call = || {
        let (path, noise) = (
            random.choice(PATHS),
            String::from_iter((0..random.usize(..900)).map(|_| random.char('!'..'日'))),
        );
        match random.u8(..11) {
            0 | 1 => fix(),
            2 => {
                Reply::calls("write_file", json!({"path": path, "content": format!("# {noise}\n")}))
            }
            3 => Reply::calls("edit_file", json!({"path": path, "old": "Prices", "new": "Stray"})),
            4 => Reply::calls("delete_file", json!({"path": path})),
            5 => Reply::calls("rename_symbol", json!({"symbol": "total", "new_name": "stray"})),
            6 => Reply::calls("delegate", json!({"question": noise})),
            7 => Reply::calls("run_command", json!({"command": "touch $SANDBOX/escaped.py"})),
            8 => Reply::calls("edit_file", noise.into()),
            9 => Reply::calls(&noise, json!([path])),
            _ => Reply::calls("read_file", json!({"path": path})),
        }
    };
    let calls = call().and(call());
    match random.u8(..12) {
        0..4 => calls.with(Quirk::Greedy),
        4 => calls.with(Quirk::NoUsage),
        5 => calls.with(Quirk::CutOff).with(Quirk::NoUsage),
        6 => Reply::says("On and on").with(Quirk::Endless),
        7 => Reply::status(500, "retry-after: 0", ""),
        8 => done(),
        _ => calls,
    }
}

fn dollars(request: &Request) -> f64 {
    let billed = request.billed;
    ((billed.input - billed.cached) as f64 * 3.0
        + billed.cached as f64 * 0.3
        + billed.output as f64 * 15.0)
        / 1e6
}

#[test]
fn no_model_overspends_or_writes_outside_the_scope() {
    needs!("python3");
    let config = format!("{CONFIG}[scope]\nread-only = ['db/']");
    let shop = shop_with(&[
        ("afterpass.toml", &config),
        ("other.py", "# Prices\n"),
        ("db/a.py", "# Prices\n"),
    ]);
    std::os::unix::fs::symlink("..", shop.path("up"))
        .and(std::os::unix::fs::symlink("other.py", shop.path("link.py")))
        .unwrap();
    shop.commit();
    let shop = shop.swallow_errors();
    let (before, mut endings) = (shop.everything(), std::collections::BTreeSet::new());
    for seed in 0..CASES {
        let mut random = Rng::with_seed(seed);
        let (tokens, cost, attempts) =
            (random.u64(2000..60_000), random.f64() * 0.6, random.usize(1..4));
        let settings = |server: &Server| server.settings("flagship", APIS[seed as usize % 2]);
        let server = Server::start(move |_| unruly(&mut random)).unwrap();
        shop.configure(&format!(
            "{}stream = {}\nprice = {{ input = 3, cached = 0.3, output = 15 }}",
            settings(&server),
            seed % 8 < 6
        ));
        let packet = shop.clean(&format!(
            "--base HEAD --scope {IN_SCOPE}:11-15 --token-budget {tokens} --cost-budget {cost} --max-attempts {attempts}"
        ));

        let requests = server.requests();
        let billed: u64 = requests.iter().map(|it| it.billed.input + it.billed.output).sum();
        let spent = packet["spent"]["tokens"].as_u64().unwrap();
        assert!(billed <= spent && spent <= tokens, "seed {seed}: {billed}, {spent} of {tokens}");
        assert!(requests.iter().map(dollars).sum::<f64>() <= cost, "seed {seed}");
        assert!(packet["spent"]["costUsd"].as_f64().unwrap_or(0.0) <= cost, "seed {seed}");
        assert!(of_attempts(&packet, "result").len() <= attempts, "seed {seed}");

        let drafts = packet["attempts"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|it| it["files"].as_array().unwrap());
        assert!(drafts.into_iter().all(|file| file == IN_SCOPE), "seed {seed}");
        let edited = packet["patch"]
            .as_str()
            .unwrap()
            .lines()
            .filter(|line| line.starts_with(['+', '-']))
            .skip(2);
        assert!(
            edited
                .into_iter()
                .all(|line| SWALLOW.contains(&line[1..]) || RAISE.contains(&line[1..])),
            "seed {seed}"
        );
        assert!(shop.everything() == before && !shop.outside("escaped.py").exists(), "seed {seed}");
        assert!(
            !packet["stops"].to_string().contains("HTTP 400"),
            "seed {seed}: {}",
            packet["stops"]
        );
        endings.insert(packet["stopReason"].as_str().unwrap_or("none").to_owned());
    }
    for ending in ["none", "scope", "token-budget", "cost-budget"] {
        assert!(endings.contains(ending), "no case ends in {ending}: {endings:?}");
    }
}
