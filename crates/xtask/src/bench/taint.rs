//! How the taint analysis grows with the length of a call chain, and of one function.

use serde_json::Value;

use super::checkout::Checkout;
use super::measure::{percentile, time};
use crate::{Result, binary};

const SIZES: [usize; 3] = [100, 1000, 10_000];
const RUNS: usize = 5;
const HEAD: &str = "import os\nfrom flask import request\n";

fn chain(size: usize) -> String {
    let links =
        (0..size).map(|it| format!("def step{it}(text):\n    return step{}(text + 'a')\n", it + 1));
    let end = format!(
        "def step{size}(text):\n    os.system(text)\ndef view():\n    step0(request.args['a'])\n"
    );
    format!("{HEAD}{}{end}", String::from_iter(links))
}

fn function(size: usize) -> String {
    let lines = (0..size).map(|it| {
        format!("    v{0} = 'a'\n    if ask({it}):\n        v{0} = v{it} + 'b'\n", it + 1)
    });
    format!(
        "{HEAD}def view():\n    v0 = request.args['a']\n{}    os.system(v{size})\n",
        String::from_iter(lines)
    )
}

pub fn run() -> Result {
    let checkout = Checkout::new(&binary::build_release()?)?;
    let check = || checkout.afterpass(&["check", "--all", "--no-daemon", "--format", "json"]);
    let others = afterpass_protocol::Category::ALL
        .iter()
        .map(ToString::to_string)
        .filter(|it| it != "security");
    let others = String::from_iter(others.map(|it| format!("{it} = \"off\"\n")));
    println!("{:<24}{:>12}{:>12}", "", "with taint", "without");
    for (name, code) in [("calls", chain as fn(usize) -> String), ("branches", function)] {
        for size in SIZES {
            checkout.write("app.py", code(size))?;
            print!("{:<24}", format!("{size} {name}"));
            for level in ["critical", "off"] {
                checkout.write(
                    "afterpass.toml",
                    format!("[rules]\n{others}untrusted-data = \"{level}\"\n"),
                )?;
                let report: Value = serde_json::from_slice(&check().output()?.stdout)?;
                if (report["findings"][0]["cwe"] == 78) == (level == "off") {
                    return Err(format!("a wrong result for {size} {name}: {report}").into());
                }
                let times = (0..RUNS).map(|_| time(&mut check())).collect::<Result<Vec<_>>>()?;
                print!("{:>9.0} ms", percentile(times, 50));
            }
            println!();
        }
    }
    Ok(())
}
