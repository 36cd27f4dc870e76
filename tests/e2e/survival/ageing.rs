//! What goes by itself once it is old, and what never does.

use std::fs::File;
use std::time::{Duration, SystemTime};

use super::Littered;

#[test]
fn only_old_settled_sessions_lose_their_test_output_and_they_still_work() {
    let tree = Littered::new();
    let project = &tree.project;
    let clean = || project.json("clean --no-daemon", 0)["session"].as_str().unwrap().to_owned();
    let (awaiting, applied) = (clean(), clean());
    for log in project.state_files("log.jsonl") {
        let long_ago = SystemTime::now() - Duration::from_secs(31 * 24 * 3600);
        File::open(log).unwrap().set_modified(long_ago).unwrap();
    }
    project.run("apply --no-daemon").exits(0);
    let has_output = |id: &str| {
        let logs = project.state_files(".log");
        logs.iter().any(|it| it.to_string_lossy().contains(&format!("{id}/runs/")))
    };
    clean();
    assert!(has_output(&awaiting) && has_output(&applied));

    let log = &project.state_files(&format!("{applied}/log.jsonl"))[0];
    File::open(log).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    clean();
    assert!(has_output(&awaiting) && !has_output(&applied));
    for format in ["text", "html", "brief"] {
        project.run(&format!("show {applied} --no-daemon --format {format}")).exits(0);
    }
    project.run(&format!("undo {applied} --no-daemon")).exits(0);
    assert!(!tree.is_applied("undo"));
}
