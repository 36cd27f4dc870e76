//! Where untrusted data does harm.

use afterpass_syntax::flow::{Constant, Id};
use afterpass_syntax::{Family, Names, Span};
use afterpass_workspace::{Danger, TaintEntry, When};

use crate::analysis::Limit;
use crate::calls::Call;
use crate::catalogue::Use;
use crate::run::Run;
use crate::summary::{Reach, Sink};
use crate::trace::Event;
use crate::value::{Marks, Root, Taint, Value};

/// Of one function's arguments.
const MOST_REACHES: usize = 2000;
const SHELLS: Names = Names("sh bash zsh dash ksh cmd cmd.exe powershell* pwsh");
/// Words for who a caller is, in lower case and without separators.
const RANKS: Names =
    Names("*admin *superuser *staff *authenticated *authorized *authorised *loggedin");
const ROLES: Names =
    Names("*role *roles *privilege *privileges *permissions *accesslevel *usertype");
const REFUSALS: [&str; 6] = ["401", "403", "forbidden", "unauthor", "denied", "permission"];

pub fn is_shell(text: &str) -> bool {
    text.len() < 40
        && SHELLS.has(if text.starts_with("/bin") || text.starts_with("/usr") {
            text.rsplit('/').next().unwrap_or(text)
        } else {
            text
        })
}

/// The request data in `value` that says who the caller is, when it is compared with `other`.
pub fn claims(value: &Value, other: Option<&Value>) -> Vec<Taint> {
    let squashed = |text: &str| text.to_lowercase().replace(['_', '-'], "");
    let is_presence = other.is_some_and(|it| {
        it.constant == Some(Constant::Null) || it.text() == Some("") || it.constant.is_none()
    });
    let is_rank = other
        .and_then(Value::text)
        .is_some_and(|it| Names("admin* superuser root").has(&squashed(it)));
    let is_claim = |taint: &&Taint| {
        let Root::Source(name) = &taint.origin.root else { return false };
        let key = squashed(
            taint
                .origin
                .path
                .iter()
                .rfind(|it| !it.starts_with('?') && !matches!(&***it, "value" | "Value"))
                .unwrap_or(name),
        );
        !is_presence
            && (RANKS.has(&key) || is_rank && ROLES.has(&key))
            && !taint.marks.contains(Marks::safe_for(&[Danger::Access]))
    };
    let earlier = value.proof.iter().flat_map(|it| &it.claims);
    value.taints.iter().filter(is_claim).chain(earlier).cloned().collect()
}

impl Run<'_, '_> {
    /// Whether the call has an argument that the entry is about.
    pub fn sink(&mut self, call: &Call, entry: &TaintEntry) -> bool {
        let file = self.file();
        let code = file.text(call.span);
        let values = Vec::from_iter(entry.arguments.iter().flat_map(|it| call.chosen(it)));
        let is_spared = entry.unless.iter().any(|it| code.contains(it));
        let sink = Sink {
            place: self.place(call.span),
            name: call.name.clone(),
            danger: entry.dangers[0],
            when: self.as_declared(call, entry.when),
        };
        for value in values
            .iter()
            .filter(|_| !is_spared && (sink.danger != Danger::Html || self.is_page(call)))
            .collect::<Vec<_>>()
        {
            let taints = match entry.when {
                When::Always => self.store.flat(value).taints,
                When::Shell => self.command(call, value),
                _ => self.text_of(value, sink.danger),
            };
            taints.into_iter().for_each(|it| self.arrived(it, &sink));
        }
        !values.is_empty() && entry.when != When::Query
    }

    /// That of a string, or of the option that stands for one.
    fn text_of(&self, value: &Value, danger: Danger) -> Vec<Taint> {
        let options: &[&str] = match danger {
            Danger::Url => &["url", "baseURL", "host", "hostname"],
            Danger::Sql => &["text", "sql"],
            _ => &[],
        };
        let fields = self
            .store
            .objects(value)
            .flat_map(|it| options.iter().filter_map(|key| it.fields.get(*key)));
        let mut taints =
            Vec::from_iter([value].into_iter().chain(fields).flat_map(|it| it.taints.clone()));
        // An object is sent as JSON.
        if danger == Danger::Html && self.frame.file.family == Family::JavaScript {
            let is_whole = |it: &Taint| {
                it.origin.path.is_empty()
                    && matches!(&it.origin.root, Root::Source(name) if Names("*.body *.query *.params *.headers").has(name))
            };
            taints.retain(|it| {
                it.marks.contains(Marks::BUILT) || value.objects.is_empty() && !is_whole(it)
            });
        }
        taints
    }

    /// Where the function says that it sends HTML, a text needs no tags to be that.
    fn as_declared(&self, call: &Call, when: When) -> When {
        let is_html = || {
            // In Go the type is a header that was set before.
            let file = &self.frame.file;
            let code = if file.family == Family::Go {
                self.code_before(call)
            } else {
                file.text(call.span).to_lowercase()
            };
            ["text/html", "text.html", "text_html"].iter().any(|it| code.contains(it))
        };
        if when == When::Markup && is_html() { When::Text } else { when }
    }

    /// In lower case, up to the call's end.
    fn code_before(&self, call: &Call) -> String {
        let (file, end) = (&self.frame.file, call.span.end);
        let start = file.function(self.frame.function).span.start.max(end.saturating_sub(2000));
        let start = file.document.text.as_str().ceil_char_boundary(start as usize) as u32;
        file.text(Span { start, end }).to_lowercase()
    }

    pub fn written_to_page(&mut self, call: &Call, text: &Value) {
        let sink = Sink {
            place: self.place(call.span),
            name: call.name.clone(),
            danger: Danger::Html,
            when: self.as_declared(call, When::Markup),
        };
        if self.is_page(call) {
            text.taints.iter().for_each(|it| self.arrived(it.clone(), &sink));
        }
    }

    /// A function that names another type of content does not write HTML.
    fn is_page(&self, call: &Call) -> bool {
        if call.name.to_lowercase().contains("html") {
            return true;
        }
        let before = self.code_before(call);
        let last = |words: &[&str]| words.iter().filter_map(|it| before.rfind(it)).max();
        last(&[
            "application/",
            "application_json",
            "text/plain",
            "text_plain",
            "text/csv",
            "text/event-stream",
            "type('text')",
            "type('json')",
            "image/",
        ]) <= last(&["text/html", "text_html", "text.html"])
    }

    /// In a list of arguments, only the program is a danger, unless that is a shell.
    fn command(&self, call: &Call, value: &Value) -> Vec<Taint> {
        let all = Value::joined(
            call.receiver
                .iter()
                .chain(call.arguments.iter().map(|it| &it.value))
                .map(|it| self.store.flat(it)),
        );
        let options = call
            .arguments
            .iter()
            .filter(|it| !it.value.objects.is_empty())
            .map(|it| self.store.field(&it.value, &"shell".into()));
        let mut switches =
            call.chosen("shell").into_iter().chain(options.filter(|it| it.constant.is_some()));
        if all.names_shell || switches.any(|it| it.proves(true).is_some()) {
            return self.store.flat(value).taints;
        }
        let is_builder = self.frame.file.family == Family::Rust && &*call.name != "new";
        let position = usize::from(&*call.name == "CommandContext");
        let program = call.arguments.get(position).map(|it| &it.value).filter(|_| !is_builder);
        let firsts = program
            .into_iter()
            .flat_map(|it| self.store.objects(it))
            .filter_map(|it| it.fields.get("0"));
        program.into_iter().chain(firsts).flat_map(|it| it.taints.clone()).collect()
    }

    pub fn assigned_to_sink(&mut self, names: &[String; 2], value: &Value, span: Span) {
        let file = self.file();
        for row in file.catalogue.find(Use::Assigned, &[&names[0], &names[1]]) {
            let name = names[1].rsplit('.').next().unwrap_or_default().into();
            let sink = row.entry.dangers.first().map(|it| Sink {
                place: self.place(span),
                name,
                danger: *it,
                when: row.entry.when,
            });
            sink.iter()
                .for_each(|sink| value.taints.iter().for_each(|it| self.arrived(it.clone(), sink)));
        }
    }

    /// A condition that believes the request about the caller's rights.
    pub fn decision(&mut self, value: &Value, condition: Id, whole: Id) {
        self.note_use_as_constant([value]);
        let (file, span) = (self.file(), self.span(condition));
        for taint in claims(value, None) {
            let Root::Source(name) = &taint.origin.root else { continue };
            let is_carried = ["cookie", "header"].iter().any(|it| name.to_lowercase().contains(it));
            // A form may well ask for a role. It is believed if the code goes on to refuse the others.
            let rest =
                file.text(Span { start: span.end, end: self.span(whole).end }).to_lowercase();
            let is_alone = !["&&", " and "].iter().any(|it| file.text(span).contains(it));
            let after = file
                .text(Span {
                    start: self.span(whole).end,
                    end: file.function(self.frame.function).span.end,
                })
                .to_lowercase();
            let refuses = |code: &str| REFUSALS.iter().any(|it| code.contains(it));
            let is_nested = rest.contains("if ") || rest.contains("if(");
            if is_carried
                || is_alone
                    && !is_nested
                    && (refuses(&rest)
                        || rest.contains("return") && after.len() < 120 && refuses(&after))
            {
                let sink = Sink {
                    place: self.place(span),
                    name: "this condition".into(),
                    danger: Danger::Access,
                    when: When::Always,
                };
                self.arrived(taint, &sink);
            }
        }
    }

    pub fn arrived(&mut self, mut taint: Taint, sink: &Sink) {
        taint.trace = self.analysis.traces.then(taint.trace, sink.place, Event::Sink);
        self.reached(taint, sink);
    }

    /// For a taint whose trace has the sink already.
    pub fn reached(&mut self, mut taint: Taint, sink: &Sink) {
        taint.marks |= self.store.checked.marks(&taint.origin);
        let wanted = match sink.when {
            When::Built => Marks::BUILT,
            When::Query => Marks::QUERY,
            When::Markup => Marks::MARKUP,
            _ => Marks::empty(),
        };
        let is_told = self.frame.own_from.is_some_and(|from| taint.start > from);
        let is_idle = taint.origin.is_source() && (!taint.marks.contains(wanted) || is_told);
        if self.store.is_dead || is_idle || taint.marks.contains(Marks::safe_for(&[sink.danger])) {
            return;
        }
        let summary = &mut self.summary;
        let key = (taint.origin.clone(), sink.place, sink.danger);
        match summary.reach_places.get(&key) {
            Some(at) => summary.reaches[*at].taint.marks |= taint.marks & wanted,
            None if summary.reaches.len() >= MOST_REACHES && !taint.origin.is_source() => {
                self.analysis.hit(Limit::Sinks, self.function)
            }
            None => {
                summary.reach_places.insert(key, summary.reaches.len());
                summary.reaches.push(Reach { taint, sink: sink.clone() });
            }
        }
    }
}
