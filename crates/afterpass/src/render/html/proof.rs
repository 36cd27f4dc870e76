//! Each test and mutant that `--prove` tried.

use afterpass_protocol::{MutantFate, Proof, Trial, TriedTest};
use maud::{Markup, html};

use super::{MOST_ROWS, left_out, place, sentence};
use crate::render::count;
use crate::render::evidence::{digests, proof::mutation};

pub fn section(proof: &Proof) -> Markup {
    let mut mutants = Vec::from_iter(&proof.mutants);
    mutants.sort_by_key(|it| it.fate != MutantFate::Survived);
    html! {
        @if *proof == Proof::default() { p { "No new test, edited test or mutant was tried." } }
        (tests("New tests, without the change", &proof.new_tests, Trial::Failed))
        (tests("Edited tests as the base had them, with the change", &proof.old_tests, Trial::Passed))
        @if !mutants.is_empty() {
            h3 { "Mutants of the changed lines" }
            ul.index {
                @for mutant in mutants.iter().take(MOST_ROWS) {
                    li {
                        @match mutant.fate {
                            MutantFate::Caught => span.tag.ran { "✓ caught" },
                            MutantFate::Survived => span.tag.missed { "✗ survived" },
                            MutantFate::Invalid => span.tag { "no build" },
                        }
                        span {
                            (place(&mutant.file, mutant.line)) " " (sentence(&mutation(mutant)))
                            @if let Some(test) = &mutant.caught_by { span.faint { " by " (test) } }
                        }
                    }
                }
            }
            (left_out(mutants.len(), MOST_ROWS, "mutant"))
        }
        @if proof.untried_mutants > 0 {
            p { "The time ran out with " (count(proof.untried_mutants as usize, "mutant")) " untried." }
        }
    }
}

fn tests(title: &str, tests: &[TriedTest], wanted: Trial) -> Markup {
    html! {
        @if !tests.is_empty() {
            h3 { (title) }
            ul.index {
                @for test in tests.iter().take(MOST_ROWS) {
                    li {
                        @let word = if test.result == Trial::Passed { "passes" } else { "fails" };
                        @if test.result == Trial::NotRun { span.tag { "not run" } }
                        @else if test.result == wanted { span.tag.ran { "✓ " (word) } }
                        @else { span.tag.missed { "✗ " (word) } }
                        span {
                            (place(&test.file, test.line)) " " (test.name)
                            @if let Some(failure) = &test.failure { span.faint { " " (digests::error(failure)) } }
                        }
                    }
                }
            }
            (left_out(tests.len(), MOST_ROWS, "test"))
        }
    }
}
