//! Recall on a file of labelled problems.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use afterpass_protocol::methods::RuleList;
use afterpass_protocol::{Error, Finding, Severity};
use serde::Deserialize;

use crate::binary::{Afterpass, Choice, one_line, short};
use crate::{Result, share};

const LINE_TOLERANCE: u32 = 2;

/// Runs `check --commit` on labelled commits, and says how many of their problems it finds.
#[derive(clap::Parser)]
pub struct Options {
    /// Tab-separated, with the columns repo, commit, file, line, end_line, category, severity,
    /// findable and claim
    labels: PathBuf,
    /// Holds the clones, each as OWNER/NAME, OWNER+NAME, OWNER+NAME/repo or NAME
    #[arg(long, value_name = "DIR", default_value = ".")]
    repos: PathBuf,
    #[command(flatten)]
    binary: Choice,
}

#[derive(Deserialize)]
struct Label {
    repo: String,
    commit: String,
    file: String,
    line: Option<u32>,
    end_line: Option<u32>,
    /// A finding's, or `clean` for a commit without problems.
    category: String,
    /// `must`, `should` or `nit`.
    severity: String,
    /// Only `Y` counts.
    findable: String,
    claim: String,
}

impl Label {
    fn is_met_by(&self, finding: &Finding) -> bool {
        let first = self.line.unwrap_or(1);
        let last = self.end_line.or(self.line).unwrap_or(u32::MAX);
        finding.category.to_string() == self.category
            && finding.file == self.file
            && finding.line <= last.saturating_add(LINE_TOLERANCE)
            && finding.end_line + LINE_TOLERANCE >= first
            && (finding.severity > Severity::Low || !matches!(&*self.severity, "must" | "should"))
    }
}

type Checked<'a> = BTreeMap<(&'a str, &'a str), Result<Vec<Finding>, Error>>;

pub fn run(options: &Options) -> Result {
    let mut labels = read(&options.labels)?;
    let repositories = BTreeSet::from_iter(labels.iter().map(|label| label.repo.clone()));
    let find = |name: String| Ok((clone_of(&options.repos, &name)?, name));
    let clones = repositories.into_iter().map(find).collect::<Result<Vec<_>>>()?;
    let binary = options.binary.path()?;
    let rules: RuleList = Afterpass::at(&binary, &options.repos)?.ask(&["explain"])??;
    let built = BTreeSet::from_iter(rules.rules.iter().map(|rule| rule.category.to_string()));
    labels.retain(|label| label.findable == "Y" || label.category == "clean");
    let (labels, unbuilt): (Vec<Label>, Vec<Label>) =
        labels.into_iter().partition(|it| it.category == "clean" || built.contains(&it.category));

    let mut checked = Checked::new();
    for (clone, name) in &clones {
        let afterpass = Afterpass::at(&binary, clone)?;
        let commits = labels.iter().filter(|it| it.repo == *name).map(|it| &*it.commit);
        for commit in BTreeSet::from_iter(commits) {
            checked.insert((name, commit), afterpass.check(commit)?.map(|it| it.findings));
        }
    }
    for ((name, commit), error) in
        checked.iter().filter_map(|(at, it)| Some((at, it.as_ref().err()?)))
    {
        println!("not checked: {name} {}: {error}", short(commit));
    }
    report(&labels, &checked);
    if !unbuilt.is_empty() {
        let categories =
            Vec::from_iter(BTreeSet::from_iter(unbuilt.iter().map(|it| &*it.category)));
        println!(
            "Left out, as no rule has their category: {} ({})",
            unbuilt.len(),
            categories.join(", ")
        );
    }
    Ok(())
}

fn read(file: &Path) -> Result<Vec<Label>> {
    let reader = csv::ReaderBuilder::new().delimiter(b'\t').quoting(false).from_path(file);
    let labels = reader.and_then(|mut reader| reader.deserialize().collect());
    Ok(labels.map_err(|error| format!("could not read {}: {error}", file.display()))?)
}

fn clone_of(folder: &Path, repository: &str) -> Result<PathBuf> {
    let (flat, name) = (repository.replace('/', "+"), repository.rsplit('/').next());
    let places = [repository, &flat, &format!("{flat}/repo"), name.unwrap_or_default()];
    let is_clone = |path: &PathBuf| path.join(".git").exists() || path.join("objects").is_dir();
    let found = places.iter().map(|place| folder.join(place)).find(is_clone);
    Ok(found.ok_or_else(|| {
        let (folder, places) = (folder.display(), places.join(", "));
        format!(
            "{folder} has no clone of {repository}, as any of {places}; --repos names the folder"
        )
    })?)
}

/// A label of a commit that could not be checked is a miss.
fn report(labels: &[Label], checked: &Checked) {
    let mut categories: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
    let (mut clean, mut quiet) = (0, 0);
    for label in labels {
        let result = &checked[&(&*label.repo, &*label.commit)];
        let mut findings = result.iter().flatten();
        if label.category == "clean" {
            let alarms = Vec::from_iter(findings.filter(|it| it.severity > Severity::Low));
            alarms.iter().for_each(|it| println!("alarm  {}", one_line(&label.commit, it)));
            (clean, quiet) = (clean + 1, quiet + usize::from(alarms.is_empty() && result.is_ok()));
            continue;
        }
        let is_found = findings.any(|finding| label.is_met_by(finding));
        let Label { category, severity, file, claim, .. } = label;
        let (word, line) = (if is_found { "found " } else { "missed" }, label.line.unwrap_or(1));
        println!("{word} {} {severity} {category} {file}:{line}  {claim}", short(&label.commit));
        let (found, all) = categories.entry(category).or_default();
        (*found, *all) = (*found + usize::from(is_found), *all + 1);
    }
    println!();
    for (category, (found, all)) in &categories {
        println!("{category:<36}{}", share(*found, *all));
    }
    let (found, all) = categories.values().fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    println!("{:<36}{}", "Recall", share(found, all));
    println!("{:<36}{}", "Clean commits, nothing above low", share(quiet, clean));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn finding(category: &str, severity: &str, line: u32) -> Finding {
        let finding = json!({
            "id": "", "fingerprint": "", "rule": "", "category": category, "severity": severity,
            "source": "rule", "file": "a.py", "line": line, "endLine": line, "column": 1,
            "endColumn": 1, "claim": "", "quote": "", "evidence": "", "related": [], "suggestedFix": "",
        });
        serde_json::from_value(finding).unwrap()
    }

    #[test]
    fn a_label_is_met_nearby_in_its_category_and_at_its_weight() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let rows = "repo\tcommit\tfile\tline\tend_line\tcategory\tseverity\tfindable\tclaim\n\
                    a/b\t1\ta.py\t10\t12\tduplicate\tshould\tY\t\"quoted\" twice\n\
                    a/b\t1\ta.py\t10\t12\tduplicate\tnit\tY\tagain\n\
                    a/b\t2\t\t\t\tclean\t\t\tnothing\n";
        std::fs::write(&file, rows).unwrap();
        let [should, nit, clean] = &read(file.path()).unwrap()[..] else { panic!("three rows") };
        let near =
            [7, 8, 14, 15].map(|line| should.is_met_by(&finding("duplicate", "medium", line)));
        assert_eq!(near, [false, true, true, false]);
        assert!(!should.is_met_by(&finding("leftover", "medium", 10)));
        let low = finding("duplicate", "low", 10);
        assert_eq!([should, nit, clean].map(|label| label.is_met_by(&low)), [false, true, false]);
    }
}
