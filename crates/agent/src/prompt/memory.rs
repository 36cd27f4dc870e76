//! The working memory: what later attempts are told of earlier ones. The older, the less.

use afterpass_protocol::{Attempt, AttemptResult, Question};

use super::{digests, quoted};
use crate::Veil;
use crate::text::{clip, gist};

/// The characters that the attempts before the last one keep, newest first.
const OLDER: [usize; 3] = [160, 100, 60];
const ANSWERS: usize = 5;

pub struct Memory<'a> {
    pub attempts: &'a [Attempt],
    pub questions: &'a [Question],
    /// That of the last attempt, if it was thrown away.
    pub patch: Option<&'a Patch>,
}

/// A diff of what a model may see.
pub struct Patch(pub String);

impl Memory<'_> {
    pub fn render(&self, veil: &Veil) -> String {
        let answered = self.questions.iter().filter_map(|asked| {
            let (question, answer) =
                (gist(&asked.question, 300), clip(asked.answer.as_ref()?, 400));
            let options =
                asked.options.iter().zip(1..).map(|(it, n)| format!(" ({n}) {}", gist(it, 150)));
            Some(format!(
                "Asked: {question}{}\nThe developer's answer: {answer}",
                String::from_iter(options)
            ))
        });
        let mut blocks = Vec::from_iter(answered.rev().take(ANSWERS));
        blocks.reverse();
        let Some((last, before)) = self.attempts.split_last() else { return blocks.join("\n\n") };
        let forgotten = before.len().saturating_sub(OLDER.len());
        let mut lines =
            Vec::from_iter((forgotten > 0).then(|| format!("{forgotten} attempts came before.")));
        for (place, attempt) in before.iter().enumerate().skip(forgotten) {
            let detail = gist(&veil.screen(&attempt.detail), OLDER[before.len() - 1 - place]);
            lines.push(format!("Attempt {}: {}. {detail}", place + 1, attempt.result));
        }
        let detail = clip(&veil.screen(&last.detail), 150);
        lines.push(format!("Attempt {}: {}. {detail}", self.attempts.len(), last.result));
        lines
            .extend((!last.failures.is_empty()).then(|| clip(&digests(&last.failures, veil), 400)));
        lines.extend(
            (!last.summary.is_empty()).then(|| format!("It said: {}", gist(&last.summary, 240))),
        );
        if let Some(Patch(patch)) = self.patch.filter(|_| last.result == AttemptResult::Discarded) {
            lines.push(format!(
                "Its patch is undone. Do not offer it again:\n{}",
                quoted("diff", &clip(patch, 400))
            ));
        }
        blocks.push(lines.join("\n"));
        blocks.join("\n\n")
    }
}
