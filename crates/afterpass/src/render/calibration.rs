//! The text of `calibrate` and `confirm`.

use afterpass_protocol::{Calibrated, Confirmed, LabelsBuilt, Scores};

use super::escape::{plain, shell_word};
use super::facts::Fact;
use super::review::{share, standing};
use super::{Palette, attempts, count, kind, lists, screen};

pub fn calibrated(result: &Calibrated, palette: Palette) -> String {
    let who = if result.reviewer.is_some() { "the rules and the reviewer" } else { "the rules" };
    let mut blocks =
        vec![format!("{} {who} on {}\n", palette.good("Scored"), count(result.diffs, "diff"))];
    blocks.push(scores("Rules", &result.rules, palette));
    if let Some((reviewed, setup)) = result.reviewer.as_ref().zip(result.setup.as_ref()) {
        blocks.push(scores(&setup.model, reviewed, palette));
    }
    let mut labels = vec![result.labels.display().to_string()];
    labels.extend(result.built.as_ref().map(mixture));
    let facts = [
        ("Calibration", result.standing.as_ref().map(standing).unwrap_or_default()),
        ("Labels", labels),
        ("Written", result.shared.iter().map(|file| format!("{file}; commit it for CI")).collect()),
        ("Spent", attempts::spent(result.spent).into_iter().collect()),
        ("Not checked", result.not_verified.clone()),
    ];
    blocks.push(screen::table(&facts.map(|(label, lines)| Fact { label, lines }), palette) + "\n");
    blocks.push(
        "Intervals are 95%. `--format json` lists each miss, and each finding without a label.\n"
            .into(),
    );
    blocks.join("\n")
}

fn scores(name: &str, scores: &Scores, palette: Palette) -> String {
    let rows = scores.categories.iter().chain([&scores.all]);
    let rows = rows.map(|it| [it.category.clone(), share(it.precision), share(it.recall)]);
    let quiet = Some(scores.quiet).filter(|it| it.total > 0);
    let quiet = quiet.map(|it| {
        format!("{} of {} got nothing above low\n", it.hits, count(it.total as usize, "clean diff"))
    });
    lists::table([name, "Precision", "Recall"], rows, palette) + &quiet.unwrap_or_default()
}

fn mixture(built: &LabelsBuilt) -> String {
    let LabelsBuilt { traced, planted, controls, .. } = *built;
    format!("{traced} traced from fixes, {planted} planted, {}", count(controls, "control"))
}

pub fn built(built: &LabelsBuilt, palette: Palette) -> String {
    let file = built.file.display().to_string();
    let notes = String::from_iter(built.not_verified.iter().map(|it| plain(it) + "\n"));
    format!(
        "{} {}: {}\n{notes}\nafterpass calibrate {}\n",
        palette.good("Wrote"),
        plain(&file),
        mixture(built),
        shell_word(&file)
    )
}

pub fn confirmed(Confirmed { finding, .. }: &Confirmed) -> String {
    let name = format!("{}, {} in {}", finding.id, kind(finding), finding.file);
    format!("Confirmed {}\n  {}\n", plain(&name), plain(&finding.claim))
}
