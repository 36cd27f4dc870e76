//! A trace from breakpoints: one at each function's start, and one at each instruction that returns.
//! Stepping out instead would be undone by any other thread's breakpoint.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use serde_json::{Value, json};

use super::session::{Session, line_of, list};
use super::wire::Fault;
use crate::debugging::Place;
use crate::debugging::sightings::Sighting;

/// How Go names a result that has no name.
pub(super) const UNNAMED_RESULT: &str = "~r";
const MOST_INSTRUCTIONS: u32 = 5000;

#[derive(Default)]
pub(super) struct Calls {
    count: u32,
    /// The id of each open call, by its thread and the height of its stack.
    open: HashMap<(String, usize), u32>,
    /// The functions whose returns have been looked for. A generic one is several.
    searched: BTreeSet<String>,
    returns: BTreeSet<String>,
}

impl Session<'_, '_> {
    pub fn in_traced_function(&mut self, stop: &Value, frames: &[Value]) -> Result<(), Fault> {
        let watch = self.post.watch;
        let Some(function) = self.function_of(&frames[0]) else { return Ok(()) };
        let (place, top) = (&watch.places[function], &frames[0]);
        let thread = format!("{}/{}", self.own.display(), stop["threadId"]);
        let key = (thread.clone(), frames.len());
        let address = top["instructionPointerReference"].as_str().unwrap_or_default();
        if self.calls.returns.contains(&plain_address(address)) {
            let Some(id) = self.calls.open.remove(&key) else { return Ok(()) };
            let is_result =
                |name: &str| name.starts_with(UNNAMED_RESULT) || has(&place.results, name);
            let results =
                Vec::from_iter(self.variables(top, is_result)?.into_iter().map(|it| it.value));
            let result = Some(results.join(", "));
            self.post.report(Sighting::End { thread, id: id.into(), result, thrown: None });
            return Ok(());
        }
        self.calls.open.remove(&key);
        let depth = frames[1..].iter().filter(|it| self.function_of(it).is_some()).count() as u32;
        if depth >= watch.depth {
            self.post.report(Sighting::TooDeep);
            return Ok(());
        }
        if self.calls.count >= watch.hits {
            self.post.report(Sighting::TooMany);
            return self.set_breakpoints(false).and_then(|()| self.release_returns());
        }
        self.calls.count += 1;
        self.calls.open.insert(key, self.calls.count);
        let arguments = self.variables(top, |name| has(&place.parameters, name))?;
        let id = self.calls.count.into();
        self.post.report(Sighting::Call { thread, id, function, depth, arguments });
        if self.adapter.sees_results() && self.calls.searched.insert(top["name"].to_string()) {
            self.stop_at_returns(place, address)?;
        }
        Ok(())
    }

    /// Not for a closure or a generated function, which may lie within a function's lines too.
    fn function_of(&self, frame: &Value) -> Option<usize> {
        let path = Path::new(frame["source"]["path"].as_str()?);
        let name = frame["name"].as_str()?;
        if crate::results::pattern!(r"\.(func|gowrap|deferwrap)\d+|-range\d+|\{closure")
            .is_match(name)
        {
            return None;
        }
        self.post.watch.places.iter().rposition(|place| {
            let is_there = path == self.post.root.join(&place.file) && holds(place, line_of(frame));
            is_there && name.contains(&place.name)
        })
    }

    fn stop_at_returns(&mut self, place: &Place, entry: &str) -> Result<(), Fault> {
        let request = json!({"memoryReference": entry, "instructionCount": MOST_INSTRUCTIONS});
        let code = self.wire.ask("disassemble", request)?;
        for instruction in list(&code["instructions"]) {
            let text = instruction["instruction"].as_str().unwrap_or_default();
            // A Go function ends with the code that grows its stack, if it has any. An instruction
            // has a line only where that changes.
            let line = line_of(instruction);
            if text.contains("runtime.morestack") || line > 0 && !holds(place, line) {
                break;
            }
            if self.adapter.is_return(text) {
                self.calls.returns.extend(instruction["address"].as_str().map(plain_address));
            }
        }
        let points = self.calls.returns.iter().map(|it| json!({"instructionReference": it}));
        let request = json!({"breakpoints": Vec::from_iter(points)});
        self.wire.ask("setInstructionBreakpoints", request).map(drop)
    }

    /// Lets a full trace's program run at its own speed, unless a result is still to come.
    fn release_returns(&mut self) -> Result<(), Fault> {
        if self.calls.open.is_empty() && self.adapter.sees_results() {
            self.wire.ask("setInstructionBreakpoints", json!({"breakpoints": []}))?;
        }
        Ok(())
    }
}

fn holds(place: &Place, line: u32) -> bool {
    (place.first_line..=place.last_line).contains(&line)
}

fn has(words: &[String], name: &str) -> bool {
    words.iter().any(|word| word == name)
}

fn plain_address(address: &str) -> String {
    format!("0x{}", address.trim_start_matches(['0', 'x']).to_lowercase())
}
