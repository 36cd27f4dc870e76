//! Made-up repositories of awkward shapes, each at a tenth of its size and at its size.

use std::path::Path;

use super::checkout::Checkout;
use super::measure::Sample;
use crate::{Result, binary};

/// Measures on made-up repositories of awkward shapes
#[derive(clap::Parser)]
pub struct Options {
    /// Only the shapes whose name holds this
    #[arg(default_value = "")]
    only: String,
    #[command(flatten)]
    binary: binary::Choice,
}

struct Shape {
    name: &'static str,
    size: usize,
    make: fn(&Checkout, usize) -> Result,
    command: &'static [&'static str],
    /// What the output must hold for the time to count.
    shows: &'static str,
}

const SHAPES: [Shape; 7] = [
    Shape {
        name: "near-identical functions",
        size: 5000,
        make: lookalikes,
        command: &["check"],
        shows: "duplicate",
    },
    Shape {
        name: "functions in a new file",
        size: 10_000,
        make: new_file,
        command: &["check"],
        shows: "debug-output",
    },
    Shape {
        name: "functions in a file, each edited",
        size: 10_000,
        make: edited_file,
        command: &["check"],
        shows: "debug-output",
    },
    Shape {
        name: "statements in a new function",
        size: 30_000,
        make: new_function,
        command: &["check"],
        shows: "debug-output",
    },
    Shape {
        name: "callers that a change breaks",
        size: 50_000,
        make: callers,
        command: &["check"],
        shows: "rate",
    },
    Shape {
        name: "references, listed",
        size: 50_000,
        make: callers,
        command: &["refs", "price"],
        shows: "use0.py",
    },
    Shape {
        name: "references, renamed",
        size: 50_000,
        make: callers,
        command: &["rename", "--dry-run", "price", "cost"],
        shows: "cost(",
    },
];

const LEFTOVER: &str = "    print(\"DEBUG\", audit(order))\n";

pub fn run(options: &Options) -> Result {
    let binary = options.binary.path()?;
    for shape in SHAPES.iter().filter(|it| it.name.contains(&options.only)) {
        let smaller = shape.measure(&binary, shape.size / 10)?;
        shape.measure(&binary, shape.size)?.print_growth(&smaller);
    }
    Ok(())
}

impl Shape {
    fn measure(&self, binary: &Path, size: usize) -> Result<Sample> {
        let checkout = Checkout::new(binary)?;
        (self.make)(&checkout, size)?;
        let output =
            checkout.afterpass(self.command).args(["--no-daemon", "--format=json"]).output()?;
        if !String::from_utf8_lossy(&output.stdout).contains(self.shows) {
            return Err(format!("{size} {} did not show `{}`", self.name, self.shows).into());
        }
        let sample = checkout.cold(self.command)?;
        println!("{:<44}{sample}", format!("{size} {}", self.name));
        Ok(sample)
    }
}

fn repeated(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn function(number: usize, limit: usize) -> String {
    format!(
        "def total{number}(order):\n    kept = [it.price for it in order.items if it.count > {limit}]\n    \
         kept.sort(key=abs)\n    if not kept:\n        raise ValueError(order.name)\n    return sum(kept) / len(kept)\n\n"
    )
}

/// Half of them are in the base, and the change adds the others.
fn lookalikes(checkout: &Checkout, size: usize) -> Result {
    let files = size / 50;
    for file in 0..files {
        if file == files / 2 {
            checkout.commit()?;
        }
        let code = repeated(50, |it| function(file * 50 + it, it));
        checkout.write(&format!("shop/totals{file}.py"), code)?;
    }
    Ok(())
}

fn huge_file(size: usize, limit: usize) -> String {
    let last = format!(
        "def close(order, audit):\n{}",
        if limit > 0 { LEFTOVER } else { "    audit(order)\n" }
    );
    repeated(size, |it| function(it, limit)) + &last
}

fn new_file(checkout: &Checkout, size: usize) -> Result {
    checkout.commit()?;
    checkout.write("totals.py", huge_file(size, 1))
}

fn edited_file(checkout: &Checkout, size: usize) -> Result {
    checkout.write("totals.py", huge_file(size, 0))?;
    new_file(checkout, size)
}

fn new_function(checkout: &Checkout, size: usize) -> Result {
    checkout.commit()?;
    let body = repeated(size, |it| format!("    sum{} = order.add(sum{it}, \"n{it}\")\n", it + 1));
    checkout.write(
        "totals.py",
        format!("def close(order, audit, sum0):\n{body}{LEFTOVER}    return sum{size}\n"),
    )
}

fn callers(checkout: &Checkout, size: usize) -> Result {
    for file in 0..size / 50 {
        let calls =
            repeated(50, |it| format!("def bill{file}_{it}(order):\n    return price(order)\n"));
        checkout.write(&format!("use{file}.py"), format!("from shop import price\n{calls}"))?;
    }
    checkout.write("shop.py", "def price(order):\n    return order.net\n")?;
    checkout.commit()?;
    checkout.write("shop.py", "def price(order, rate):\n    return order.net * rate\n")
}
