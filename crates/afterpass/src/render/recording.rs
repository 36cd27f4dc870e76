//! The text of `debug` and `trace`.

use afterpass_protocol::{Recording, RecordingStatus};
use afterpass_wording::evidence::{digests, recordings, runs};

use super::Palette;
use super::escape::plain;
use super::facts::Fact;
use super::screen::table;

pub fn recording(recording: &Recording, palette: Palette) -> String {
    let (verdict, rest) = match (recording.status, recording.reason.clone().unwrap_or_default()) {
        (RecordingStatus::Recorded, _) => {
            (palette.good("Recorded"), recordings::headline(recording))
        }
        (RecordingStatus::NotReached, why) => (palette.bad("Not reached:"), why),
        (RecordingStatus::Unavailable, why) => (palette.bad("Could not debug:"), why),
    };
    let lines = recording.lines().into_iter().map(|line| {
        let text = line.trim_start();
        format!("{}{}", " ".repeat(line.len() - text.len()), plain(text))
    });
    let (run, uncalled) = (recording.run.as_ref(), recordings::uncalled(recording).join(", "));
    // Without a debugger, the run's failure is that of starting one.
    let judged = run.filter(|_| recording.status != RecordingStatus::Unavailable);
    let failures = judged.iter().flat_map(|run| &run.failures).map(digests::short);
    let facts = [
        ("No call seen", Vec::from_iter(Some(uncalled).filter(|it| !it.is_empty()))),
        ("Failing", failures.collect()),
        ("Not checked", recording.not_verified.clone()),
        ("Ran", run.iter().copied().map(runs::command).collect()),
        ("Log", run.iter().map(|run| run.log.clone()).collect()),
    ];
    let facts = facts.into_iter().filter(|it| !it.1.is_empty());
    let facts = Vec::from_iter(facts.map(|(label, lines)| Fact { label, lines }));
    let mut blocks = vec![
        format!("{verdict} {}", plain(&rest)),
        Vec::from_iter(lines).join("\n"),
        table(&facts, palette),
    ];
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}
