//! A new mapper between two types that the project converts by a general copying call.

use afterpass_index::Mention;
use afterpass_syntax::Names;

use super::Site;
use crate::conventions::corpus::Corpus;
use crate::problem::Problem;

const COPYING: Names = Names(
    "copyProperties convertValue toBean cast model_validate parse_obj from_orm plainToInstance plainToClass",
);
const MOST_FILES_READ: usize = 6;

pub fn copied(base: &Corpus, Site { document, seen, .. }: &Site) -> Option<Problem> {
    let (family, (from, to)) = (document.language?.family, seen.group.split_once(" to ")?);
    let copies =
        |span| document.facts.tokens_in(span).iter().any(|it| COPYING.has(document.slice(it.span)));
    if copies(document.facts.enclosing_function(seen.span)?.span) {
        return None;
    }
    let mut files = base.index.mentions(family, to);
    files.retain(|(file, how)| {
        how.contains(Mention::CODE)
            && base.has_production(file.path)
            && !file.mention(from).is_empty()
            && COPYING.0.split(' ').any(|it| !file.mention(it).is_empty())
    });
    let mut places = Vec::new();
    for other in files.iter().take(MOST_FILES_READ).filter_map(|it| base.document(it.0.path)) {
        let calls = other.facts.tokens.iter().filter(|it| COPYING.has(other.slice(it.span)));
        for call in calls {
            let Some(function) = other.facts.enclosing_function(call.span) else { continue };
            let names = |name, span| {
                other.facts.tokens_in(span).iter().any(|it| other.slice(it.span) == name)
            };
            if names(from, function.signature) && function.body.is_some_and(|it| names(to, it)) {
                places.push((other.clone(), call.span));
            }
        }
    }
    let call = places.first().map(|(other, span)| other.slice(*span))?;
    let problem = Problem::at(document, seen.span).identified_by(&seen.group).says(
        format!("{} maps {from} to {to}, which the project does with {call}.", seen.value),
        format!("{call} does so in {}.", crate::phrases::counted(places.len(), "place")),
        format!("Use {call}, and delete this."),
    );
    Some(
        places
            .iter()
            .take(2)
            .fold(problem, |problem, (other, span)| problem.see(other, *span, "an example")),
    )
}
