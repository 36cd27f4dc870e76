//! What a call does whose code is not the project's: by the catalogue, and else by its name.

mod callbacks;
mod containers;
mod guards;
pub mod regex;

use afterpass_syntax::flow::{Binding, Constant, Op};
use afterpass_syntax::{Family, Names};
use afterpass_workspace::Danger;

pub use self::containers::property;
use crate::calls::Call;
use crate::catalogue::{Role, Row};
use crate::labels::{is_enum, module_label};
use crate::run::Run;
use crate::store::Object;
use crate::value::{Checked, Marks, Value};

const ENDING: Names = Names(
    "abort flask.abort exit sys.exit os.Exit process.exit System.exit panic log.Fatal* log.Panic* Err *navigation.notFound",
);
/// Their result is a number or a truth.
const MEASURING: Names = Names(
    "len Len length size count Count indexOf lastIndexOf index Index find_index hashCode hash compareTo isinstance \
     is* Is* has* Has* exists any all some every endsWith endswith ends_with type bool Boolean",
);
/// They give what is stored under a value, and not the value.
const LOOKING_UP: Names = Names(
    "get_* find* Find* fetch* query* Query* lookup* Lookup* select* search* count* getenv Getenv create* save* authenticate*",
);
/// Methods whose result holds their arguments too.
const TRANSFORMING: Names = Names(
    "format* concat plus join* Join* replace* Replace* sub resolve* with* With* decode* Decode* encode* Encode* parse* \
     Parse* read* load* from* matcher exec match search findall unwrap_or* or orElse* ifEmpty ifBlank url uri path \
     fmt pad* convert* deserialize substitute",
);
const PARTS: Names = Names("get* Hostname Port host_str scheme domain");
const SLICING: Names = Names(
    "split* Split* rsplit partition rpartition substring* subSequence substr slice charAt splitext extname Ext extension getExtension take* drop*",
);
const NORMALISING: Names = Names(
    "realpath abspath normpath resolve normalize getCanonical* toRealPath canonicalize Clean Abs EvalSymlinks relative Rel relpath",
);
/// They give their argument or their receiver back as it is.
const WRAPPING: Names = Names(
    "Some Ok unwrap expect clone as_ref as_mut into_inner into borrow* requireNonNull requireNotNull checkNotNull ofNullable Box.new deepcopy freeze await",
);
const BUILDERS: Names = Names("StringBuilder StringBuffer StringJoiner StringIO StringWriter");

/// What a function's name says that it makes a value safe for.
pub fn safe_by_name(name: &str) -> Option<Marks> {
    let kinds = [
        ("html", Danger::Html),
        ("xml", Danger::Html),
        ("sql", Danger::Sql),
        ("shell", Danger::Command),
        ("path", Danger::Path),
        ("file", Danger::Path),
        ("url", Danger::Url),
    ];
    kinds.iter().find(|it| name.contains(it.0)).map(|it| Marks::safe_for(&[it.1]))
}

impl Run<'_, '_> {
    pub fn of_library(&mut self, call: &Call, rows: &[&Row]) -> Value {
        let with = |role| rows.iter().filter(move |it| it.role == role).map(|it| &it.entry);
        let is_untrusted = call.receiver.as_ref().is_some_and(Value::has_source);
        if let Some(entry) = with(Role::Source).next().filter(|_| !is_untrusted) {
            let mut taint = self.source(&call.label, call.span);
            if let Some(key) = call.arguments.first().filter(|_| entry.arguments.is_empty()) {
                let any = || format!("?{}", self.frame.file.text(self.span(key.id))).into();
                taint.origin.extend(&key.value.key().unwrap_or_else(any));
            }
            let filled = entry
                .arguments
                .iter()
                .filter_map(|it| call.arguments.get(it.parse::<usize>().ok()?));
            filled
                .for_each(|it| self.assign(it.id, Value::tainted([taint.clone()]), Binding::None));
            return if entry.arguments.is_empty() {
                Value::tainted([taint])
            } else {
                Value::default()
            };
        }
        let mut is_sink = false;
        for entry in with(Role::Sink) {
            is_sink |= self.sink(call, entry);
        }
        if let Some(entry) = with(Role::Guard).next() {
            return self.guard(call, Marks::safe_for(&entry.dangers), rows[0].is_own);
        }
        let inputs = Vec::from_iter(call.receiver.iter().chain(call.values()));
        if let Some(marks) =
            with(Role::Sanitiser).map(|it| Marks::safe_for(&it.dangers)).reduce(Marks::union)
        {
            return self.sanitised(call, self.derived(inputs), marks);
        }
        if let Some(marks) = self.mapped_by_name(call) {
            return self.derived(inputs).marked(marks);
        }
        if is_sink {
            self.call_back(call);
            return Value { names_shell: self.derived(inputs).names_shell, ..Value::default() };
        }
        if ENDING.has(&call.label)
            || call.label.as_ref() == "error" && self.frame.file.family == Family::Jvm
        {
            self.store.is_dead = true;
            return Value::default();
        }
        (self.asked(call).or_else(|| self.contained(call)).or_else(|| self.call_back(call)))
            .unwrap_or_else(|| self.computed(call))
    }

    /// A parser of numbers that throws has checked its argument too.
    fn sanitised(&mut self, call: &Call, input: Value, marks: Marks) -> Value {
        let throws = matches!(self.frame.file.family, Family::Python | Family::Jvm)
            && Names(
                "int float UUID parseInt parseLong parseDouble fromString toInt toLong ip_address",
            )
            .has(&call.name);
        if throws {
            self.store.checked = self.store.checked.and(&Checked::of(&input.taints, marks));
        }
        if &*call.name == "ParseIP" {
            return Value::proving(
                Some(Checked::default()),
                Some(Checked::of(&input.taints, marks)),
            );
        }
        if self.frame.file.family == Family::Go && Names("Atoi Parse*").has(&call.name) {
            let error =
                Value::proving(Some(Checked::of(&input.taints, marks)), Some(Checked::default()));
            return self.store.allocate(Object::list(vec![Value::default(), error]));
        }
        input.marked(marks)
    }

    fn computed(&mut self, call: &Call) -> Value {
        let (file, name) = (self.file(), &*call.name);
        let (receiver, first) = (
            call.receiver.clone().unwrap_or_default(),
            call.argument(0).cloned().unwrap_or_default(),
        );
        let values = Vec::from_iter(call.values().cloned());
        match name {
            "require" if file.family == Family::JavaScript => {
                return Value {
                    label: first
                        .text()
                        .map(|it| module_label(it).join(".").replace('-', "_").into()),
                    ..Value::default()
                };
            }
            "promisify" => return first,
            // The name chooses a value, and is not part of it.
            "getattr" if call.receiver.is_none() => {
                return self.derived([&first].into_iter().chain(call.argument(2)));
            }
            // A tag gets the values apart from its text.
            _ if call.arguments.first().is_some_and(|it| it.id == Default::default())
                && name != "raw"
                && file.family == Family::JavaScript =>
            {
                return Value::default();
            }
            "format" if call.label.contains("Markup.") => {
                return self.derived(&values).marked(Marks::safe_for(&[Danger::Html]));
            }
            "queryParam" | "pathSegment" | "addQueryParameter" => {
                let added = self.derived(&values).marked(Marks::safe_for(&[Danger::Url]));
                return self.derived([&receiver, &added]);
            }
            // A fixed start, or a fixed base, keeps the rest from being the program or the host.
            "split"
                if call.label.starts_with("shlex")
                    && file.text(call.span).contains("(f\"")
                    && !file.text(call.span).contains("(f\"{") =>
            {
                let words = vec![Value::default(), self.derived(&values)];
                return self.store.allocate(Object::list(words));
            }
            "URL" if first.text().is_some() => return Value::default(),
            "BytesIO" => return self.derived(&values).marked(Marks::safe_for(&[Danger::Path])),
            "Request" if !values.is_empty() => return self.derived(values.first()),
            "Clean" | "normalize"
                if file.text(call.span).replace('\'', "\"").contains("(\"/\"") =>
            {
                return self.derived(&values).marked(Marks::safe_for(&[Danger::Path]));
            }
            "valueOf"
                if call
                    .base
                    .and_then(|it| self.symbols(file.last_name(it)?).pop())
                    .is_some_and(|it| is_enum(&it)) =>
            {
                return Value::default();
            }
            "super" => return self.this(),
            "Errorf" | "New"
                if call.label.ends_with("fmt.Errorf") || call.label.ends_with("errors.New") =>
            {
                return Value::proving(None, Some(Checked::default()));
            }
            "charAt" => return self.element(&receiver, &first, call.id),
            "format" | "formatted" | "format_map" if receiver.text().is_some() => {
                return self.formatted(&receiver, &values);
            }
            "format" | "Sprintf" | "sprintf"
                if !values.is_empty() && receiver.taints.is_empty() =>
            {
                return self.formatted(&first, &values[1..]);
            }
            "Fprintf" | "Fprint" | "Fprintln" | "WriteString" | "write" | "writeln"
                if call.base.is_none() == (file.family == Family::Rust) && values.len() > 1 =>
            {
                let text = self.formatted(&values[1], &values[2..]);
                if first.label.as_ref().is_some_and(|it| {
                    it.ends_with("ResponseWriter") || it.ends_with("Context.Writer")
                }) {
                    self.written_to_page(call, &text);
                    return Value::default();
                }
                self.write(first, Some(call.arguments[0].id), None, text);
                return Value::default();
            }
            "concat" | "plus" if receiver.objects.is_empty() => {
                return self.concatenated(&[vec![receiver], values].concat());
            }
            "join" | "Join" | "joinToString" => return self.joined_up(call, receiver, values),
            _ if WRAPPING.has(name) || call.label.ends_with("Box.new") => {
                let is_method = call.arguments.is_empty() || name == "expect";
                return if is_method { receiver } else { first };
            }
            "toString" | "to_string" | "to_owned" | "from" | "valueOf" | "str"
                if receiver.text().or(first.text()).is_some() =>
            {
                return if receiver.text().is_some() { receiver } else { first };
            }
            _ if BUILDERS.has(name) => {
                let start = if matches!(first.constant, Some(Constant::Number(_))) {
                    Value::default()
                } else {
                    first
                };
                return self.store.allocate(Object { rest: Some(start), ..Object::default() });
            }
            _ if MEASURING.has(name) && !name.starts_with("iso") && !name.starts_with("hash_") => {
                return Value::default();
            }
            _ => {}
        }
        // The name of a type or a module is no object whose state could give the answer.
        let is_static = call.base.is_none_or(|it| self.is_path(it))
            && receiver.taints.is_empty()
            && receiver.objects.is_empty();
        let is_making = Names("*URI.create *uilder.* *lodash.get _.get").has(&call.label)
            || call.label.contains(".builder.");
        let carries = call.is_new
            || is_making
            || TRANSFORMING.has(name) && !name.starts_with("search")
            || is_static
                && !LOOKING_UP.has(name)
                && (name != "get" || call.label.ends_with("Paths.get"));
        let mut made =
            self.derived([&receiver].into_iter().chain(call.values().filter(|_| carries)));
        made.regex = regex::given(call);
        if call.arguments.is_empty() && PARTS.has(name) {
            made.taints.iter_mut().for_each(|it| it.narrow(&call.name));
        } else if SLICING.has(name) {
            made.taints.iter_mut().for_each(|it| it.origin.extend(&self.any_key(call.id)));
        }
        if NORMALISING.has(name) && (name != "resolve" || file.family != Family::Jvm) {
            made = made.marked(Marks::NORMALISED);
        }
        if Names("*ecode* *nescape* unquote*").has(name) && name != "decode" {
            let undone = Marks::safe_for(&[Danger::Html, Danger::Path]);
            made.taints.iter_mut().for_each(|it| it.marks -= undone);
        }
        made = made.marked(regex::removed(call));
        // As in `json.Unmarshal(data, &value)`.
        for given in call.arguments.iter().filter(|it| matches!(file.flow()[it.id], Op::Address(_)))
        {
            if Names("Unmarshal* Decode* Sscan* read_to_string").has(name) {
                let read =
                    self.derived([&receiver].into_iter().chain(call.values())).taints.into_iter();
                let parts =
                    read.map(|it| crate::value::Taint { marks: it.marks - Marks::DERIVED, ..it });
                self.assign(given.id, Value::tainted(parts), Binding::None);
                return Value::default();
            }
        }
        // What is parsed has parts that can be checked one by one.
        if Names("loads parse readValue from_str from_slice").has(name)
            && call.label.to_lowercase().contains("json")
        {
            made.taints.iter_mut().for_each(|it| it.marks -= Marks::DERIVED | Marks::BUILT);
        }
        if call.is_new {
            made.objects = self
                .store
                .allocate(Object {
                    length: call.arguments.is_empty().then_some(0),
                    ..Object::default()
                })
                .objects;
        }
        made
    }

    fn joined_up(&mut self, call: &Call, receiver: Value, values: Vec<Value>) -> Value {
        let label = receiver.label.clone().filter(|_| self.frame.file.family == Family::Rust);
        if call.label.to_lowercase().contains("path") {
            let made = Value { label, ..self.derived([&receiver].into_iter().chain(&values)) };
            return if self.frame.file.family == Family::Python
                || self.frame.file.family == Family::Rust
            {
                made
            } else {
                made.marked(Marks::NORMALISED)
            };
        }
        let parts = [receiver]
            .into_iter()
            .chain(values)
            .flat_map(|it| self.items(&it).unwrap_or_else(|| vec![it.clone()]));
        let mut parts = Vec::from_iter(
            parts.filter(|it| it.constant.is_some() || !self.store.flat(it).taints.is_empty()),
        );
        // It is not known where the separator goes.
        parts.push(Value::default());
        Value { label, ..self.concatenated(&parts) }
    }

    /// Whether the code is only the name of a type or a module.
    fn is_path(&self, id: afterpass_syntax::flow::Id) -> bool {
        let file = &self.frame.file;
        match file.flow()[id] {
            Op::Name(name) => {
                self.variable(file.text(name)).is_none()
                    || file.family == Family::JavaScript
                        && file
                            .document
                            .facts
                            .imports
                            .iter()
                            .any(|it| it.binding.as_deref() == Some(file.text(name)))
            }
            Op::Member(base, name) => {
                file.text(name) != "objects" && file.text(name) != "query" && self.is_path(base)
            }
            _ => false,
        }
    }
}
