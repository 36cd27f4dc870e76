//! A comment for each finding, on its line, made once and kept up to date.

use afterpass_protocol::{Finding, Gated, Severity, Source};
use reqwest::Method;
use serde_json::{Value, json};

use super::PullRequest;
use super::api::Refusal;
use crate::render::{self, View, diff};

const MARK: &str = "<!-- afterpass:finding ";
const GONE: &str = "**No longer reported.**";
/// Past this, the summary serves better.
const MOST: usize = 20;

/// The summary has every finding, also one that gets no comment here.
pub(super) async fn post(
    pull: &mut PullRequest,
    gated: &Gated,
    view: &View<'_>,
) -> Result<(), Refusal> {
    let (repository, comments) =
        (pull.repository.clone(), format!("{}/pulls/{}/comments", pull.repository, pull.number));
    let posted = pull.own(&comments, MARK).await?;
    let edit = |comment: &Value| format!("{repository}/pulls/comments/{}", comment["id"]);
    let text = |comment: &Value| comment["body"].as_str().unwrap_or_default().to_owned();
    let findings = &gated.reviewed.report.findings;

    for comment in &posted {
        let old = text(comment);
        let Some((mark, rest)) = old.split_once('\n') else { continue };
        // A review that was not made has not withdrawn anything.
        let is_unasked = mark.contains(&Source::Reviewer.to_string())
            && gated.reviewed.review.incomplete.is_some()
            && !gated.reviewed.report.silenced.iter().any(|it| mark.contains(&it.id));
        let body = match findings.iter().find(|it| mark.trim_end() == self::mark(it)) {
            Some(finding) => body(finding, view),
            None if is_unasked || rest.starts_with(GONE) => continue,
            None => format!(
                "{mark}\n{GONE}\n\n<details><summary>It was</summary>\n\n{rest}\n\n</details>"
            ),
        };
        if body != old {
            pull.api.write(Method::PATCH, &edit(comment), json!({"body": body})).await?;
        }
    }

    let is_posted =
        |finding: &Finding| posted.iter().any(|it| text(it).starts_with(&mark(finding)));
    let due = findings.iter().filter(|it| it.severity > Severity::Low).take(MOST);
    let due = Vec::from_iter(due.filter(|it| !is_posted(it)));
    if due.is_empty() {
        return Ok(());
    }
    let files = pull
        .api
        .list(&format!("{repository}/pulls/{}/files", pull.number))
        .await
        .unwrap_or_default();
    let commit = pull.head().await?;
    for finding in due {
        let patch = files
            .iter()
            .find(|it| it["filename"] == finding.file)
            .and_then(|it| it["patch"].as_str());
        let Some((line, side)) =
            patch.map_or(Some((finding.line, "RIGHT")), |it| place(finding, it))
        else {
            continue;
        };
        let comment = json!({"body": body(finding, view), "commit_id": commit, "path": finding.file, "line": line, "side": side});
        match pull.api.write(Method::POST, &comments, comment).await {
            // The line is outside GitHub's diff.
            Err(Refusal { status: 422, .. }) | Ok(_) => {}
            Err(refusal) => return Err(refusal),
        }
    }
    Ok(())
}

fn mark(finding: &Finding) -> String {
    format!("{MARK}{} {} -->", finding.id, finding.source)
}

fn body(finding: &Finding, view: &View) -> String {
    format!("{}\n{}", mark(finding), render::line_comment(view, finding))
}

/// A job may have checked out a merge, whose lines are not the pull request's, so the code decides.
fn place(finding: &Finding, patch: &str) -> Option<(u32, &'static str)> {
    let whole = format!("diff --git a/ b/\n{patch}");
    let (lines, quoted) =
        (diff::files(&whole).pop()?.lines, finding.quote.lines().next().unwrap_or_default());
    let start = quoted.split("***").next().unwrap_or_default().trim();
    let is_masked = quoted.contains("***");
    let alike = lines
        .iter()
        .filter(|it| it.text.trim() == start || is_masked && it.text.trim().starts_with(start));
    let places = alike
        .filter_map(|it| it.new.map(|line| (line, "RIGHT")).or(it.old.map(|line| (line, "LEFT"))));
    let places = Vec::from_iter(places);
    let exact = places.iter().find(|it| **it == (finding.line, "RIGHT"));
    exact.or(places.first().filter(|_| places.len() == 1 && start.len() > 8)).copied()
}
