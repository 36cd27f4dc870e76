//! Which of a run's failures the base has too, and what those may hide.

use afterpass_protocol::Run;
use afterpass_workspace::Change;

use crate::framework::Framework;
use crate::judgement::{some_of, split};
use crate::plan::{Plan, Runner, file_name, node_manifest};
use crate::results::{Cause, Failure, pattern};

/// Gives the base's failures the names that they have once the change has moved their files.
pub(crate) fn follow_renames(failures: &mut [Failure], change: &Change) {
    let stem = |path| file_name(path).split('.').next().unwrap_or_default();
    for (new, old) in &change.summary.renamed {
        let module = |path: &str| path.rsplit_once('.').map_or(path, |it| it.0).replace('/', ".");
        let frames = failures.iter_mut().filter_map(|failure| failure.frame.as_mut());
        frames.filter(|frame| frame.file == *old).for_each(|frame| frame.file.clone_from(new));
        for failure in failures.iter_mut().filter(|it| it.file.as_ref() == Some(old)) {
            // A runner may start in a folder, and so leave out the start of a path.
            let shared = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
            let cut = old[..old.floor_char_boundary(shared)].rfind('/').map_or(0, |at| at + 1);
            let (from, to) = (&old[cut..], &new[cut..]);
            let spellings = [
                (from.to_owned(), to.to_owned()),
                (module(from), module(to)),
                (stem(old).into(), stem(new).into()),
            ];
            for text in [&mut failure.name, &mut failure.suite] {
                if let Some((from, to)) =
                    spellings.iter().find(|(from, _)| !from.is_empty() && text.contains(from))
                {
                    *text = text.replacen(from, to, 1);
                }
            }
        }
    }
}

/// Those that the base has too, the new ones, and a sentence if an old one fails in another way.
pub(crate) fn compare(
    name: &str,
    failures: &[Failure],
    on_base: &[Failure],
) -> (Vec<Failure>, Vec<Failure>, Option<String>) {
    let (mut already, mut new) = split(failures, on_base);
    let mut twins = std::collections::HashMap::<_, Vec<&Failure>>::new();
    on_base.iter().for_each(|old| twins.entry(old.identity()).or_default().push(old));
    let differs = |failure: &Failure, is_alike: &dyn Fn(&Failure) -> bool| {
        twins.get(&failure.identity()).is_some_and(|twins| !twins.iter().any(|old| is_alike(old)))
    };
    // A file that did not import for want of a package, and now has a syntax error, is newly broken.
    new.extend(already.extract_if(.., |it| {
        it.cause == Cause::Step
            && differs(it, &|old| {
                old.exception == it.exception || old.exception.is_none() || it.exception.is_none()
            })
    }));
    let place =
        |it: &Failure| (it.exception.clone(), it.frame.as_ref().map(|frame| frame.file.clone()));
    let words = |it: &Failure| {
        pattern!(r"0x[0-9a-f]+|\S*/\S+|\S+:\d+").replace_all(&it.message, "").into_owned()
    };
    let altered = already.iter().filter(|it| {
        it.cause == Cause::Test
            && differs(it, &|old| (place(old), words(old)) == (place(it), words(it)))
    });
    let altered = some_of(altered.map(|failure| failure.name.as_str()));
    let sentence = (!altered.is_empty()).then(|| {
        format!("In `{name}`, {altered} failed on the base too, but in another way. Check that the change is not the cause.")
    });
    (already, new, sentence)
}

/// The same failures do not explain another exit status: a later command may have failed.
pub(crate) fn ends_otherwise(here: &Run, on_base: &Run) -> Option<String> {
    let (now, before) = (here.exit_code?, on_base.exit_code?);
    (now != before && now != 0 && here.failures.len() == on_base.failures.len()).then(|| {
        format!(
            "`{}` has the failures of the base, but exits with {now} and not {before}, so something \
             else may have failed. See its log.",
            here.name
        )
    })
}

/// For a run that passes but for old failures.
pub(crate) fn hidden_by(already: &[Failure], plan: &Plan, change: &Change) -> Vec<String> {
    let mut sentences = Vec::new();
    if !already.is_empty() && may_stop_early(plan, change) {
        sentences.push(format!(
            "`{}` fails on the base too, and its command may stop at a failure, so later tests may \
             not have run. Mend the old failure, or have the command go on.",
            plan.name
        ));
    }
    let needs_git = pattern!(r"(?i)not a git repository|\['git', .*exit status 128");
    let gitless = already.iter().filter(|failure| needs_git.is_match(&failure.message));
    let gitless = some_of(gitless.map(|failure| failure.name.as_str()));
    if !gitless.is_empty() {
        sentences.push(format!(
            "The copy has no .git, so nothing is known of {gitless}. Run that yourself."
        ));
    }
    sentences
}

fn may_stop_early(plan: &Plan, change: &Change) -> bool {
    let Some(call) = plan.framework(&change.head) else { return true };
    let scripts = node_manifest(&change.head, &plan.folder);
    let is_chain =
        |word: &String| scripts["scripts"][word].as_str().is_some_and(|it| it.contains("&&"));
    match call.framework {
        _ if call.is_scripted && plan.command.iter().any(is_chain) => true,
        Framework::Pytest if plan.runner == Runner::Pytest => false,
        Framework::Cargo => !call.has(&["--no-fail-fast"]),
        Framework::Maven => !call.has(&["--fail-at-end", "-fae", "-Dmaven.test.failure.ignore"]),
        Framework::Gradle => !call.has(&["--continue"]),
        _ => {
            call.has(&["-x", "--exitfirst", "--maxfail", "--bail", "-f", "--failfast", "-failfast"])
        }
    }
}
