//! One process under an adapter, from its start to its end.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use afterpass_protocol::{StackFrame, Variable};
use serde_json::{Value, json};

use super::tracing::{Calls, UNNAMED_RESULT};
use super::wire::{Fault, Wire, body};
use super::{Adapter, Debuggee};
use crate::debugging::debuggers::Post;
use crate::debugging::sightings::Sighting;
use crate::results::pattern;

pub(super) struct Session<'a, 'w> {
    pub adapter: &'a dyn Adapter,
    pub post: &'a Post<'a, 'w>,
    pub wire: Wire<'a>,
    pub own: &'a Path,
    pub calls: Calls,
    /// The condition is tried once by itself, since adapters pass over a wrong one in silence.
    untried_condition: Option<&'a str>,
}

impl<'a, 'w> Session<'a, 'w> {
    pub fn new(
        adapter: &'a dyn Adapter,
        post: &'a Post<'a, 'w>,
        wire: Wire<'a>,
        own: &'a Path,
    ) -> Self {
        let untried_condition = post.watch.condition.as_deref();
        Self { adapter, post, wire, own, calls: Calls::default(), untried_condition }
    }

    pub fn begin(&mut self, debuggee: &Debuggee) -> Result<(), Fault> {
        let client = json!({
            "clientID": "afterpass", "adapterID": "afterpass", "pathFormat": "path",
            "linesStartAt1": true, "columnsStartAt1": true, "supportsVariableType": true,
        });
        self.wire.ask("initialize", client)?;
        // Some adapters answer this only once they are configured.
        let (command, arguments) = self.adapter.start(debuggee);
        self.wire.send(command, arguments)?;
        body(self.wire.expect(|it| it["event"] == "initialized" || it["success"] == false)?)?;
        self.set_breakpoints(true)?;
        self.wire.ask("configurationDone", json!({}))?;
        self.post.report(Sighting::Attached);
        Ok(())
    }

    pub fn set_breakpoints(&mut self, are_wanted: bool) -> Result<(), Fault> {
        let watch = self.post.watch;
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for place in &watch.places {
            let mut point = json!({"line": place.line});
            if let (Some(condition), None) = (&watch.condition, self.untried_condition) {
                point["condition"] = json!(condition);
            }
            by_file.entry(&place.file).or_default().extend(are_wanted.then_some(point));
        }
        for (file, points) in by_file {
            let source = json!({"path": self.post.root.join(file)});
            let set = self
                .wire
                .ask("setBreakpoints", json!({"source": source, "breakpoints": points}))?;
            for point in list(&set["breakpoints"]) {
                let complaint = point["message"].as_str().unwrap_or_default();
                if point["verified"] == true {
                    self.post.report(Sighting::Bound);
                } else if complaint.contains("could not find statement") {
                    self.post.report(Sighting::NoCode);
                }
            }
        }
        Ok(())
    }

    pub fn follow(&mut self) -> Result<(), Fault> {
        let mut has_exited = false;
        loop {
            let message = match self.wire.next() {
                Err(Fault::Closed) if has_exited => return Ok(()),
                other => other?,
            };
            match message["event"].as_str() {
                Some("stopped") => self.stopped(message)?,
                Some("terminated") => break,
                Some(_) => has_exited |= self.note(&message),
                None if message["command"] == "launch" => drop(body(message)?),
                None => {}
            }
        }
        // Delve tells the exit code only now. The adapter may be gone before it answers.
        self.wire.send("disconnect", json!({})).ok();
        while let Ok(message) = self.wire.expect(|_| true) {
            self.note(&message);
            if message["command"] == "disconnect" {
                break;
            }
        }
        Ok(())
    }

    /// Leaves the program's output and exit code for the script that stands in for it. Returns
    /// whether it has exited.
    fn note(&self, message: &Value) -> bool {
        let text = message["body"]["output"].as_str().unwrap_or_default();
        if message["event"] == "breakpoint" && message["body"]["breakpoint"]["verified"] == true {
            self.post.report(Sighting::Bound);
        }
        if matches!(message["body"]["category"].as_str(), Some("stdout" | "stderr")) {
            let file =
                std::fs::File::options().append(true).create(true).open(self.own.join("output"));
            file.and_then(|mut file| file.write_all(text.replace("\r\n", "\n").as_bytes())).ok();
            return false;
        }
        let told = pattern!(r"has exited with status (\d+)").captures(text);
        let code = message["body"]["exitCode"].as_i64().or_else(|| told?[1].parse().ok());
        code.inspect(|code| drop(std::fs::write(self.own.join("status"), code.to_string())))
            .is_some()
    }

    fn stopped(&mut self, first: Value) -> Result<(), Fault> {
        let thread = first["body"]["threadId"].clone();
        let mut stops = vec![first];
        // Threads that stop together are told one by one, and all go on together.
        while let Some(stop) = stops.pop() {
            if stop["body"]["reason"].as_str().is_some_and(|it| it.contains("breakpoint")) {
                self.at_breakpoint(&stop["body"])?;
            }
            stops.extend(self.wire.take_waiting("stopped"));
        }
        self.wire.send("continue", json!({"threadId": thread})).map(drop)
    }

    fn at_breakpoint(&mut self, stop: &Value) -> Result<(), Fault> {
        let watch = self.post.watch;
        let levels = if watch.is_trace() { super::TALLEST_STACK } else { watch.depth };
        let request = json!({"threadId": stop["threadId"], "startFrame": 0, "levels": levels});
        let answer = self.wire.ask("stackTrace", request)?;
        let frames = list(&answer["stackFrames"]);
        let Some(top) = frames.first() else { return Ok(()) };
        if watch.is_trace() {
            return self.in_traced_function(stop, frames);
        }
        if let Some(condition) = self.untried_condition.take() {
            let Variable { value, failed, .. } =
                self.evaluate(&self.adapter.as_truth(condition), top)?;
            if failed {
                let why = format!("The condition could not be evaluated: {value}. Correct it.");
                self.post.report(Sighting::Failed { why });
                return Ok(());
            }
            self.set_breakpoints(true)?;
            if value.eq_ignore_ascii_case("false") {
                self.post.report(Sighting::Passed);
                return Ok(());
            }
        }
        let stack = frames.iter().map(|frame| StackFrame {
            function: frame["name"].as_str().unwrap_or_default().to_owned(),
            file: frame["source"]["path"].as_str().map(str::to_owned),
            line: line_of(frame),
        });
        let variables = self.variables(top, |name| !name.starts_with(UNNAMED_RESULT))?;
        let expressions = watch.expressions.iter().map(|it| self.evaluate(it, top));
        let expressions = expressions.collect::<Result<_, _>>()?;
        self.post.report(Sighting::Hit { stack: stack.collect(), variables, expressions });
        Ok(())
    }
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn line_of(located: &Value) -> u32 {
    located["line"].as_u64().and_then(|line| line.try_into().ok()).unwrap_or(0)
}
