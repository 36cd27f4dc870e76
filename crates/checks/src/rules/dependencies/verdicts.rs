//! Turns what a dependency has, or lacks, into a finding.

use afterpass_index::paths;
use afterpass_libraries::{Answer, Item};
use afterpass_protocol::ApiKind;
use afterpass_syntax::{Family, Reference, Span};

use super::fitting::fitting;
use super::uses::{File, Found};
use super::{DEPRECATED_RULE, MISSING_RULE, UNDECLARED_RULE};
use crate::phrases::listed;
use crate::problem::Problem;

const NEAREST: usize = 3;

impl File<'_, '_> {
    /// An import has no `reference`.
    pub fn judge(
        &self,
        answer: Answer,
        span: Span,
        reference: Option<&Reference>,
    ) -> Option<Found> {
        let (document, problem) = (self.document, Problem::at(self.document, span));
        let doubt = |item: &Item| {
            let is_platform = matches!(&*item.package.name, "JDK" | "Go" | "Python");
            self.doubts.borrow_mut().extend((!is_platform).then(|| {
                format!(
                    "{} is installed, but may not be the version that the project runs with",
                    item.package.title()
                )
            }));
            None
        };
        match answer {
            Answer::Unknown(why) => {
                self.doubts.borrow_mut().extend(why);
                None
            }
            Answer::Undeclared { module, manifest, declared } => {
                let near = nearest(&module, declared.clone())
                    .first()
                    .filter(|it| strsim::jaro_winkler(it, &module) > 0.85)
                    .map(|it| format!(" The project has {it}."));
                let problem = problem.identified_by(&module).says(
                    format!("{module} is neither declared nor installed."),
                    format!("{manifest} does not lead to it.{}", near.unwrap_or_default()),
                    "Use what the project has, or check that this package is real and declare it.",
                );
                Some((UNDECLARED_RULE.name, problem))
            }
            Answer::Lacks { holder, .. }
                if holder.package.is_doubtful || self.is_of_another_time() =>
            {
                doubt(&holder)
            }
            Answer::Lacks { holder, name, names } => {
                let near = nearest(&name, names);
                // So that whoever mends it need not guess a second time.
                let first = near.first().and_then(|it| self.shelf().member(&holder, it).item());
                let first = first.filter(|it| it.kind == ApiKind::Function);
                let declared = first
                    .and_then(|it| Some(format!(" It has `{}`.", it.signatures.first()?.text)));
                let problem = problem.identified_by(format!("{} {name}", holder.name)).says(
                    if holder.name == holder.package.name {
                        format!("{} has no `{name}`.", holder.package.title())
                    } else {
                        format!("{} has no `{name}` in {}.", holder.name, holder.package.title())
                    },
                    if near.is_empty() {
                        "That is the version that is installed.".to_owned()
                    } else {
                        format!(
                            "That version is installed. Its nearest names are {}.{}",
                            listed(&near),
                            declared.unwrap_or_default()
                        )
                    },
                    format!(
                        "Use what it has (`afterpass api {}`), or a version that has this.",
                        holder.name
                    ),
                );
                Some((MISSING_RULE.name, problem))
            }
            Answer::Found(item) if item.package.is_doubtful || self.is_of_another_time() => None,
            Answer::Found(item) => {
                let call = reference?.call.and_then(|it| document.model().call(it));
                match call
                    .filter(|_| !self.is_unbound(span, &item))
                    .map(|it| fitting(document, it, &item))
                {
                    Some(Err((fault, remedy))) if !self.is_wary(span, false) => {
                        let declared = listed(&Vec::from_iter(
                            item.signatures.iter().map(|it| format!("`{}`", it.text)),
                        ));
                        let problem = problem.identified_by(format!("{} {fault}", item.name)).says(
                            format!("{} {fault} in {}.", item.name, item.package.title()),
                            format!("The installed version has {declared}."),
                            remedy,
                        );
                        Some((MISSING_RULE.name, problem))
                    }
                    Some(Ok(fits))
                        if item.deprecation.is_none()
                            && !fits.is_empty()
                            && fits.iter().all(|it| it.is_deprecated) =>
                    {
                        self.deprecated(problem, &item, "")
                    }
                    _ => self.deprecated(problem, &item, item.deprecation.as_ref()?),
                }
            }
        }
    }

    /// Python's and Go's methods can be called through their type, with the object first.
    fn is_unbound(&self, name: Span, item: &Item) -> bool {
        let before = self
            .document
            .facts
            .token_range(name)
            .start
            .checked_sub(2)
            .map(|at| self.document.slice(self.document.facts.tokens[at].span));
        item.kind == ApiKind::Function
            && matches!(self.family, Family::Python | Family::Go)
            && before.is_some_and(|it| it.starts_with(char::is_uppercase))
    }

    /// What is installed beside the checkout says nothing of a commit that asks for other versions.
    fn is_of_another_time(&self) -> bool {
        matches!(self.family, Family::Python | Family::JavaScript)
            && &*self.context.change.summary.head != "working-tree"
            && !self.libraries.is_as_checked_out(self.family, paths::folder(&self.document.path))
    }

    fn deprecated(&self, problem: Problem, item: &Item, advice: &str) -> Option<Found> {
        let (document, name) = (self.document, self.document.slice(problem.span));
        let was_used = self
            .context
            .files
            .iter()
            .filter_map(|it| it.base.as_ref())
            .any(|it| !it.uses_of(name).is_empty());
        let mut around = document
            .facts
            .enclosing(problem.span)
            .map(|it| document.slice(Span { end: problem.span.start, ..it.span }).to_lowercase());
        let is_meant = around.any(|it| {
            it.lines().any(|line| {
                line.contains("deprecat") && line.trim_start().starts_with(['@', '#', 'w'])
            })
        });
        let advice = Some(advice.trim_end_matches('.'))
            .filter(|it| !it.is_empty())
            .map(|it| format!("Its authors say: {it}."));
        let problem = problem.identified_by(&item.name).says(
            format!("{} is deprecated in {}.", item.name, item.package.title()),
            advice.unwrap_or_else(|| "The installed version marks it so.".to_owned()),
            format!("Use its successor; `afterpass api {}` shows its documentation.", item.name),
        );
        (!was_used && !is_meant).then_some((DEPRECATED_RULE.name, problem))
    }
}

fn nearest(name: &str, mut names: Vec<String>) -> Vec<String> {
    names.retain(|it| !it.is_empty() && !it.starts_with('_'));
    names.sort();
    names.dedup();
    let likeness =
        |other: &String| strsim::jaro_winkler(&name.to_lowercase(), &other.to_lowercase());
    names.sort_by(|a, b| likeness(b).total_cmp(&likeness(a)));
    names.truncate(NEAREST);
    names
}
