//! One cause shows in many places, and whoever mends it works file by file.

use std::collections::BTreeMap;

use crate::phrases::counted;
use crate::problem::Problem;

/// The files after these are listed, but get no finding of their own.
const FILES_PER_CAUSE: usize = 20;
const LISTED_PLACES: usize = 100;

/// Problems with the same identity have the same cause. Of those, the first in each file stays,
/// since an editor shows findings by file. It lists the others there, and the very first one also
/// lists the other files.
pub fn one_per_file(problems: Vec<Problem>) -> Vec<Problem> {
    let mut causes: BTreeMap<String, BTreeMap<(bool, String), Vec<Problem>>> = BTreeMap::new();
    for problem in problems {
        let file = (problem.document.is_test, problem.document.path.clone());
        let places = causes.entry(problem.identity.clone()).or_default().entry(file).or_default();
        if places.iter().all(|it| it.line() != problem.line()) {
            places.push(problem);
        }
    }
    causes
        .into_values()
        .flat_map(|files| of_one_cause(&Vec::from_iter(files.into_values())))
        .collect()
}

fn of_one_cause(files: &[Vec<Problem>]) -> Vec<Problem> {
    let total: usize = files.iter().map(Vec::len).sum();
    let finding = |(number, places): (usize, &Vec<Problem>)| {
        let mut problem = places[0].clone();
        let elsewhere = files[1..].iter().map(|places| &places[0]).filter(|_| number == 0);
        for other in places[1..].iter().chain(elsewhere).take(LISTED_PLACES) {
            problem = problem.see(&other.document, other.span, "the same here");
        }
        if total > 1 {
            let files = counted(files.len(), "file");
            problem.evidence += &format!(" It is one of {total} such lines in {files}.");
        }
        problem
    };
    files.iter().enumerate().take(FILES_PER_CAUSE).map(finding).collect()
}
