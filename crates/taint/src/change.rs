//! The flows that a change opened: in the functions that it edited, and in their callers.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use afterpass_index::{Document, Index, Mention, paths};
use afterpass_syntax::{Family, Span};
use afterpass_workspace::TaintSettings;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Analysis, File, FunctionId, Limit};
use crate::catalogue::signs_of_requests;
use crate::summary::{Reach, Summary};
use crate::trace::{Event, Flow, Step};
use crate::value::{Marks, Root, Taint};

/// Of the files that name one function.
const MOST_CALLING_FILES: usize = 40;
/// Of the unchanged files that are read for callers in one check.
const MOST_FILES: usize = 200;

/// One changed file, with its changed lines in each version.
pub struct Edit<'a> {
    pub base: Option<&'a Arc<Document>>,
    pub head: Option<&'a Arc<Document>>,
    pub lines: Vec<(Range<u32>, Range<u32>)>,
}

#[derive(Default)]
pub struct Findings {
    pub flows: Vec<Flow>,
    /// Sentences on the limits that were hit.
    pub not_verified: Vec<String>,
}

fn is_served(path: &str) -> bool {
    !(paths::is_test(path) || paths::is_sample(path))
}

/// `base` is asked for only when it is needed, and is `None` for an empty one.
pub fn opened_flows<'a>(
    head: &'a Index<'a>,
    base: Option<&dyn Fn() -> Option<&'a Index<'a>>>,
    edits: &[Edit<'_>],
    settings: &'a TaintSettings,
) -> Findings {
    let takes_requests = |family| {
        let mut signs = signs_of_requests(family).split(' ');
        !settings.sources.is_empty()
            || signs.any(|word| {
                head.mentions(family, word)
                    .iter()
                    // Only Ktor means a request by this word.
                    .filter(|it| word != "call" || it.0.path.ends_with(".kt"))
                    .any(|it| it.1.contains(Mention::CODE) && is_served(it.0.path))
            })
    };
    let mut known = FxHashMap::<Family, bool>::default();
    let mut is_wanted = |document: &Document| {
        is_served(&document.path)
            && document.language.is_some_and(|it| {
                *known.entry(it.family).or_insert_with(|| takes_requests(it.family))
            })
    };
    let mut search = Search {
        now: Analysis::new(head, settings),
        before: None,
        base: base.unwrap_or(&|| None),
        settings,
        edits,
        roots: BTreeSet::new(),
        read: FxHashSet::default(),
    };
    let mut pending = VecDeque::new();
    for edit in edits {
        if let Some(file) = edit.head.filter(|it| is_wanted(it)).and_then(|it| search.now.file(it))
        {
            pending.extend(touched(&file, edit, true));
        }
    }
    while let Some(function) = pending.pop_front() {
        if search.roots.insert(function)
            && let Some(summary) = search.now.summary(function).filter(|_| base.is_some())
        {
            pending.extend(search.affected_callers(function, &summary));
        }
    }
    let mut flows = flows_of(&mut search.now, &search.roots);
    if !flows.is_empty() {
        let old = search.old_flows();
        without(&mut flows, old);
    }
    Findings { flows, not_verified: sentences(&search.now) }
}

struct Search<'s, 'a> {
    now: Analysis<'a>,
    before: Option<Analysis<'a>>,
    base: &'s dyn Fn() -> Option<&'a Index<'a>>,
    settings: &'a TaintSettings,
    edits: &'s [Edit<'s>],
    roots: BTreeSet<FunctionId>,
    read: FxHashSet<String>,
}

/// The functions that have a summary of their own, with the file's own code last.
fn declared(file: &File) -> impl Iterator<Item = (FunctionId, Span)> {
    let functions = file.flow().functions.iter().enumerate();
    let own = functions.filter(|it| !it.1.is_closure && !file.document.is_test_code(it.1.span));
    own.map(|(number, it)| (FunctionId { file: file.number, number }, it.span))
}

/// The innermost function around each of the places.
fn around(file: &File, places: impl IntoIterator<Item = Span>) -> Vec<FunctionId> {
    let mut places = Vec::from_iter(places);
    places.sort_unstable();
    let mut taken = vec![false; places.len()];
    let mut holds = |span: Span| {
        let inside = places.partition_point(|it| it.start < span.start)
            ..places.partition_point(|it| it.start <= span.end);
        let has_own = taken[inside.clone()].contains(&false);
        taken[inside].fill(true);
        has_own
    };
    declared(file).filter(|it| holds(it.1)).map(|it| it.0).collect()
}

/// Those that have a changed line, or that use a name which a changed line outside them has.
fn touched(file: &File, edit: &Edit<'_>, in_head: bool) -> Vec<FunctionId> {
    let (document, mut places) = (&file.document, Vec::new());
    if edit.base.is_none() || edit.head.is_none() {
        return declared(file).map(|it| it.0).collect();
    }
    for (old, new) in &edit.lines {
        let lines = if in_head { new } else { old };
        // Where lines were taken out, those on both sides count. A decorator stands above its function.
        let lines = lines.start.saturating_sub(u32::from(lines.is_empty())).max(1)
            ..lines.end + u32::from(lines.is_empty());
        for token in document.tokens_of_lines(lines) {
            let function = document.facts.enclosing_function(token.span);
            places.extend([token.span].into_iter().chain(function.map(|it| it.name)));
        }
        for (version, lines) in [(edit.base, old), (edit.head, new)] {
            let Some(version) = version else { continue };
            let span = version.span_of_lines(lines.clone());
            let imported = version
                .facts
                .imports
                .iter()
                .filter(|it| it.item.overlaps(span))
                .filter_map(|it| it.binding.as_deref());
            let values = version.facts.definitions.iter().filter(|it| {
                it.kind == afterpass_syntax::DefinitionKind::Value && it.span.overlaps(span)
            });
            let names = imported.chain(values.map(|it| version.slice(it.name)));
            places.extend(names.flat_map(|it| document.uses_of(it)).map(|it| it.span));
        }
    }
    around(file, places)
}

impl<'a> Search<'_, 'a> {
    /// The functions of the base with that one's name, in its file.
    fn counterparts(&mut self, function: FunctionId) -> Vec<FunctionId> {
        let file = self.now.files[function.file].clone();
        let edit =
            self.edits.iter().find(|it| it.head.is_some_and(|it| it.path == file.document.path));
        let Some(old) = edit.map_or(Some(&file.document), |it| it.base) else { return Vec::new() };
        let name = file.text(file.function(function).name);
        if old.model().named(name).next().is_none()
            && old.uses_of(name).is_empty()
            && !name.is_empty()
        {
            return Vec::new();
        }
        if self.before.is_none() {
            self.before = (self.base)().map(|it| Analysis::new(it, self.settings));
        }
        let Some(before) = &mut self.before else { return Vec::new() };
        let Some(old) = before.resolver.index.document(&old.path).and_then(|it| before.file(&it))
        else {
            return Vec::new();
        };
        let whole = self.now.name_of(function);
        declared(&old)
            .map(|it| it.0)
            .filter(|it| old.text(old.function(*it).name) == name && before.name_of(*it) == whole)
            .collect()
    }

    /// None, unless the function now passes on something that it did not.
    fn affected_callers(&mut self, function: FunctionId, summary: &Summary) -> Vec<FunctionId> {
        let (file, index) = (self.now.files[function.file].clone(), self.now.resolver.index);
        let name = match file.text(file.function(function).name) {
            "__init__" | "constructor" => file
                .declared_at(file.function(function).name)
                .and_then(|it| it.parent())
                .map_or("", |it| file.text(it.declaration().name)),
            name => name,
        };
        let mut files = index.mentions(file.family, name);
        files.retain(|it| it.1.contains(Mention::CODE) && is_served(it.0.path) && !name.is_empty());
        if files.is_empty() {
            return Vec::new();
        }
        let counterparts = self.counterparts(function);
        let old =
            Vec::from_iter(counterparts.iter().filter_map(|it| self.before.as_mut()?.summary(*it)));
        let (passed, old_passed) =
            (passes(summary), FxHashSet::from_iter(old.iter().flat_map(|it| passes(it))));
        let checks = |it: &Summary| {
            let proofs = it
                .result
                .iter()
                .flat_map(|it| [true, false].map(|truth| it.value.proves(truth)))
                .flatten();
            let all = Vec::from_iter(proofs.chain(it.checked.clone()));
            all.iter().flat_map(|it| it.entries()).map(|it| it.1.bits().count_ones()).sum::<u32>()
                + if it.result.is_none() { u32::MAX / 2 } else { 0 }
        };
        let constant = |it: &Summary| it.result.as_ref().and_then(|it| it.value.constant.clone());
        let is_laxer = old.iter().any(|it| {
            checks(it) > checks(summary)
                || constant(it).is_some() && constant(it) != constant(summary)
        });
        if !is_laxer && passed.is_subset(&old_passed) {
            return Vec::new();
        }
        let shared = |path: &str| {
            path.bytes().zip(file.document.path.bytes()).take_while(|(a, b)| a == b).count()
        };
        files.sort_by_key(|it| std::cmp::Reverse(shared(it.0.path)));
        let mut callers = Vec::new();
        for (number, (other, _)) in files.iter().enumerate() {
            if number >= MOST_CALLING_FILES
                || self.read.len() >= MOST_FILES && !self.read.contains(other.path)
            {
                self.now.hit(Limit::Callers, function);
                break;
            }
            self.read.insert(other.path.to_owned());
            if let Some(other) = index.document(other.path).and_then(|it| self.now.file(&it)) {
                let uses = other.document.uses_of(name).iter().filter(|it| {
                    matches!(
                        it.place,
                        afterpass_index::Place::Code | afterpass_index::Place::Member
                    )
                });
                callers.extend(around(&other, uses.map(|it| it.span)));
            }
        }
        callers
    }

    fn old_flows(&mut self) -> Vec<Flow> {
        let mut roots = BTreeSet::from_iter(
            self.roots.clone().into_iter().flat_map(|it| self.counterparts(it)),
        );
        if self.before.is_none() && self.edits.iter().any(|it| it.base.is_some()) {
            self.before = (self.base)().map(|it| Analysis::new(it, self.settings));
        }
        let Some(before) = &mut self.before else { return Vec::new() };
        for edit in self.edits {
            let document = edit
                .base
                .filter(|it| is_served(&it.path))
                .and_then(|it| before.resolver.index.document(&it.path));
            roots.extend(
                document
                    .and_then(|it| before.file(&it))
                    .iter()
                    .flat_map(|it| touched(it, edit, false)),
            );
        }
        flows_of(before, &roots)
    }
}

/// What a function does with untrusted data, in words that do not depend on where its code stands.
fn passes(summary: &Summary) -> FxHashSet<String> {
    let told = |taint: &Taint| {
        let path = Vec::from_iter(taint.origin.path.iter().filter(|it| !it.starts_with('?')));
        format!("{:?} {path:?} {}", taint.origin.root, (taint.marks - Marks::DERIVED).bits())
    };
    let reaches = summary.reaches.iter().filter(|it| !it.taint.origin.is_source());
    let reaches =
        reaches.map(|it| format!("{} {:?} {}", told(&it.taint), it.sink.danger, it.sink.name));
    let results = summary.result.iter().flat_map(|it| it.taints()).map(told);
    let effects = summary.effects.iter().flat_map(|effect| {
        effect.shape.taints().into_iter().map(|it| format!("{} {:?}", told(it), effect.key))
    });
    reaches.chain(results).chain(effects).collect()
}

fn flows_of(analysis: &mut Analysis<'_>, roots: &BTreeSet<FunctionId>) -> Vec<Flow> {
    let summaries: Vec<(FunctionId, Rc<Summary>)> =
        roots.iter().filter_map(|it| Some((*it, analysis.summary(*it)?))).collect();
    let reaches =
        summaries.iter().flat_map(|(id, it)| it.reaches.iter().map(move |reach| (*id, reach)));
    reaches.filter_map(|(id, reach)| flow(analysis, id, reach)).collect()
}

fn flow(
    analysis: &Analysis<'_>,
    function: FunctionId,
    Reach { taint, sink }: &Reach,
) -> Option<Flow> {
    let Root::Source(name) = &taint.origin.root else { return None };
    let keys = taint.origin.path.iter().filter(|it| !it.starts_with('?'));
    let step = |(place, event): (crate::analysis::Place, Event)| {
        let note = match event {
            Event::Source => "comes from outside".to_owned(),
            Event::Stored => "is stored".to_owned(),
            Event::Passed => "is passed on".to_owned(),
            Event::Received => "is received".to_owned(),
            Event::Returned => "is returned".to_owned(),
            Event::Sink => format!("reaches {}", sink.name),
        };
        Step { document: analysis.files[place.file].document.clone(), span: place.span, note }
    };
    Some(Flow {
        danger: sink.danger,
        keys: keys.clone().map(|it| it.to_string()).collect(),
        source: keys.fold(name.to_string(), |all, key| format!("{all}.{key}")),
        sink: sink.name.to_string(),
        function: analysis.name_of(function),
        steps: analysis.traces.steps(taint.trace).into_iter().map(step).collect(),
    })
}

/// Each old flow excuses one new one: the same, else one in its function, else one that has moved.
fn without(flows: &mut Vec<Flow>, mut old: Vec<Flow>) {
    let code = |it: &Flow| {
        it.steps
            .last()
            .map(|it| String::from_iter(it.document.slice(it.span).split_whitespace()))
            .unwrap_or_default()
    };
    let keys: [&dyn Fn(&Flow) -> String; 5] = [
        &|it| format!("{} {} {}", it.function, it.source, code(it)),
        &|it| format!("{} {} {}", it.function, it.source, it.sink),
        &|it| format!("{} {}", it.source, it.sink),
        &|it| format!("{} {}", it.function, code(it)),
        &|it| format!("{} {}", it.function, it.sink),
    ];
    for key in keys {
        let key = |it: &Flow| (it.danger, key(it));
        let mut unmatched: FxHashMap<_, Vec<Flow>> = FxHashMap::default();
        old.into_iter().for_each(|it| unmatched.entry(key(&it)).or_default().push(it));
        flows.retain(|it| unmatched.get_mut(&key(it)).and_then(Vec::pop).is_none());
        old = unmatched.into_values().flatten().collect();
    }
}

fn sentences(analysis: &Analysis<'_>) -> Vec<String> {
    let sentence = |(limit, places): (&Limit, &BTreeSet<String>)| {
        let what = match limit {
            Limit::Depth => "calls nest too deeply to be followed",
            Limit::Recursion => "a recursion was followed only a few times round",
            Limit::Steps => "a function has too many paths to be followed to its end",
            Limit::Loop => "a loop was followed only a few times round",
            Limit::Sinks => "a function leads to more sinks than are kept",
            Limit::Callers => "only the nearest callers of a function were read",
            Limit::Implementations => "only some implementations of a method were followed",
        };
        let more =
            places.len().checked_sub(3).filter(|it| *it > 0).map(|it| format!(" and {it} more"));
        format!(
            "Untrusted data: {what}, at {}{}.",
            Vec::from_iter(places.iter().take(3).cloned()).join(", "),
            more.unwrap_or_default()
        )
    };
    analysis.limits.iter().map(sentence).collect()
}
