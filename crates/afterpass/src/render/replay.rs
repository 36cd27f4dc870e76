//! Whether a packet's evidence holds.

use afterpass_protocol::{FailOn, ReplayResult, Replayed};

use super::facts::{Fact, facts};
use super::screen::table;
use super::verdict::extent;
use super::{Origin, Palette, View, count, plain};

pub fn replayed(replayed: &Replayed, palette: Palette) -> String {
    let origin = Origin::Verify(&Default::default());
    let view = View { report: &replayed.report, origin, fail_on: FailOn::Never };
    let (runs, status) = (count(replayed.recorded_runs.len(), "run"), replayed.recorded_status);
    let (words, detail) = match replayed.result {
        ReplayResult::Holds => {
            (palette.good("The evidence holds"), format!("{runs} gave the same result, `{status}`"))
        }
        ReplayResult::Differs => (
            palette.bad("The evidence does not hold"),
            count(replayed.differences.len(), "difference"),
        ),
        ReplayResult::Unknown => {
            (palette.bad("Needs you"), "the evidence could not be repeated in full".to_owned())
        }
    };
    let own = [("Differs", &replayed.differences), ("Conditions", &replayed.conditions)];
    let mut all = Vec::from_iter(own.map(|(label, lines)| Fact { label, lines: lines.clone() }));
    all.extend(facts(&view));
    all.push(Fact { label: "Session", lines: replayed.session.iter().cloned().collect() });
    all.retain(|fact| !fact.lines.is_empty());
    let is_stale = replayed.report.verification.as_ref().is_some_and(|it| it.stale);
    let stale = if is_stale { ", on the packet's files, not yours" } else { "" };
    let extent = palette.faint(plain(&extent(&view)));
    format!("{words}: {detail}{stale}     {extent}\n\n{}\n", table(&all, palette))
}
