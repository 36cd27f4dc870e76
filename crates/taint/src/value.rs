//! What is known of a value: where its parts came from, and what it shows when it is true or false.

use std::rc::Rc;

use afterpass_index::Symbol;
use afterpass_syntax::Names;
use afterpass_syntax::flow::Constant;
use afterpass_workspace::Danger;

use crate::analysis::FunctionId;
use crate::library::regex::Shape as RegexShape;
use crate::store::Slot;
use crate::trace::Trace;

pub const LONGEST_PATH: usize = 4;
const MOST_OBJECTS: usize = 8;
/// Past so many, the parts of one origin count as that origin.
const MOST_TAINTS: usize = 24;
const MOST_CHECKS: usize = 64;
const HOSTS: Names = Names("*host *hostname host_str netloc origin *authority domain");
/// Members that stand for the whole of a value.
const WHOLES: Names = Names("*path *file href value bytes *string str");

/// A field's name or an element's position. One that starts with `?` stands for any of them.
pub type Key = Rc<str>;

bitflags::bitflags! {
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct Marks: u16 {
        /// One bit for each danger that it has been made safe for.
        const SAFE = 0xff;
        /// It is no longer the value that came in, but made from it.
        const DERIVED = 1 << 8;
        /// It was put into a string.
        const BUILT = 1 << 9;
        const QUERY = 1 << 10;
        const MARKUP = 1 << 11;
        /// As a path, it has no `..` left, so its start tells where it leads.
        const NORMALISED = 1 << 12;
    }
}

impl Marks {
    pub fn safe_for(dangers: &[Danger]) -> Self {
        let bits = dangers.iter().map(|it| Self::from_bits_retain(1 << *it as u16));
        bits.reduce(Self::union).unwrap_or(Self::SAFE)
    }

    /// For a value that came one of two ways.
    fn either(self, other: Self) -> Self {
        let certain = Self::SAFE | Self::NORMALISED;
        (self & other & certain) | ((self | other) - certain)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Root {
    Source(Key),
    Parameter(usize),
    This,
    Globals,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Origin {
    pub root: Root,
    pub path: Vec<Key>,
}

#[derive(Debug, Clone)]
pub struct Taint {
    pub origin: Origin,
    pub marks: Marks,
    pub trace: Trace,
    /// The first step of its trace.
    pub start: Trace,
}

impl Origin {
    pub fn is_source(&self) -> bool {
        matches!(self.root, Root::Source(_))
    }

    fn covers(&self, part: &Self) -> bool {
        self.root == part.root && part.path.starts_with(&self.path)
    }

    pub fn extend(&mut self, key: &Key) {
        if self.path.len() < LONGEST_PATH {
            self.path.push(key.clone());
        }
    }
}

impl Taint {
    /// Narrows it to a member, so that a guard on that says nothing of the rest.
    pub fn narrow(&mut self, key: &Key) {
        if key.starts_with('?') || !self.marks.contains(Marks::DERIVED) {
            self.origin.extend(key);
        } else if !WHOLES.has(&key.to_lowercase()) {
            self.origin.extend(&format!("?{key}").into());
        }
    }

    pub fn new(root: Root, trace: Trace) -> Self {
        Self {
            origin: Origin { root, path: Vec::new() },
            marks: Marks::empty(),
            trace,
            start: trace,
        }
    }
}

/// What guards have shown of origins, on the way to some point.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Checked(Rc<Vec<(Origin, Marks)>>);

impl Checked {
    pub fn of(taints: &[Taint], marks: Marks) -> Self {
        // A URL whose host is known, or a path whose folder is, can lead nowhere else.
        let urls = taints.iter().filter_map(|it| {
            let mut url = it.origin.clone();
            let danger = match &*url.path.pop()?.trim_start_matches('?').to_lowercase() {
                key if HOSTS.has(key) => Danger::Url,
                "parent" | "parents" | "getparent" => Danger::Path,
                _ => return None,
            };
            Some((url, marks & Marks::safe_for(&[danger])))
        });
        taints.iter().map(|it| (it.origin.clone(), marks)).chain(urls).collect()
    }

    pub fn entries(&self) -> &[(Origin, Marks)] {
        &self.0
    }

    pub fn marks(&self, origin: &Origin) -> Marks {
        self.0.iter().filter(|it| it.0.covers(origin)).fold(Marks::empty(), |all, it| all | it.1)
    }

    /// Of too many, the oldest are forgotten.
    pub fn and(&self, other: &Self) -> Self {
        let mut new = other.0.iter().filter(|it| !self.marks(&it.0).contains(it.1)).peekable();
        if new.peek().is_none() {
            return self.clone();
        }
        let all = Vec::from_iter(self.0.iter().chain(new));
        all[all.len().saturating_sub(MOST_CHECKS)..].iter().map(|it| (*it).clone()).collect()
    }

    pub fn or(&self, other: &Self) -> Self {
        if Rc::ptr_eq(&self.0, &other.0) {
            return self.clone();
        }
        self.0.iter().map(|it| (it.0.clone(), it.1 & other.marks(&it.0))).collect()
    }
}

impl FromIterator<(Origin, Marks)> for Checked {
    fn from_iter<T: IntoIterator<Item = (Origin, Marks)>>(entries: T) -> Self {
        Self(Rc::new(entries.into_iter().filter(|it| !it.1.is_empty()).collect()))
    }
}

#[derive(Debug, Clone)]
pub struct Proof {
    /// What holds if the value is false, and if it is true. `None` if it cannot be.
    pub sides: [Option<Checked>; 2],
    /// Request data that says who the caller is, and that decides it.
    pub claims: Vec<Taint>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Callable {
    pub function: FunctionId,
    /// For a closure: the scope that it was made in.
    pub scope: Option<usize>,
}

/// The default is a value of which nothing is known, and which is trusted.
#[derive(Debug, Clone, Default)]
pub struct Value {
    pub taints: Vec<Taint>,
    pub constant: Option<Constant>,
    /// Its type, or the dotted name that it was got by.
    pub label: Option<Key>,
    pub class: Option<Symbol>,
    pub objects: Vec<Slot>,
    pub functions: Vec<Callable>,
    pub proof: Option<Rc<Proof>>,
    pub regex: Option<RegexShape>,
    /// It may be, or hold, the name of a shell.
    pub names_shell: bool,
    /// For a string that is not constant: whether its known pieces read like SQL or markup.
    pub kind_of_text: Marks,
}

pub fn either(one: Option<Checked>, other: Option<Checked>) -> Option<Checked> {
    one.into_iter().chain(other).reduce(|one, other| one.or(&other))
}

impl Value {
    pub fn of(constant: Constant) -> Self {
        let names_shell = matches!(&constant, Constant::Text(text) if crate::sinks::is_shell(text));
        let kind_of_text = match &constant {
            Constant::Text(text) if text.len() > 2 => crate::operators::marks_of_text(text),
            _ => Marks::empty(),
        };
        Self { constant: Some(constant), names_shell, kind_of_text, ..Self::default() }
    }

    pub fn tainted(taints: impl IntoIterator<Item = Taint>) -> Self {
        let mut value = Self::default();
        taints.into_iter().for_each(|it| value.add(it));
        value
    }

    pub fn proving(when_false: Option<Checked>, when_true: Option<Checked>) -> Self {
        Self::default().with_sides([when_false, when_true])
    }

    pub fn with_sides(self, sides: [Option<Checked>; 2]) -> Self {
        let claims = self.proof.as_ref().map(|it| it.claims.clone()).unwrap_or_default();
        Self { proof: Some(Rc::new(Proof { sides, claims })), ..self }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.constant {
            Some(Constant::Text(text)) => Some(text),
            _ => None,
        }
    }

    pub fn key(&self) -> Option<Key> {
        match self.constant.as_ref()? {
            Constant::Text(text) if !text.starts_with('?') => Some((**text).into()),
            Constant::Number(number) if *number >= 0 => Some(number.to_string().into()),
            _ => None,
        }
    }

    pub fn has_source(&self) -> bool {
        self.taints.iter().any(|it| it.origin.is_source())
    }

    /// `None` if it cannot have that truth.
    pub fn proves(&self, truth: bool) -> Option<Checked> {
        let known = self.constant.as_ref().map(|constant| match constant {
            Constant::Null => false,
            Constant::Boolean(value) => *value,
            Constant::Number(number) => *number != 0,
            Constant::Text(text) => !text.is_empty(),
        });
        match &self.proof {
            _ if known == Some(!truth) => None,
            Some(proof) => proof.sides[usize::from(truth)].clone(),
            None => Some(Checked::default()),
        }
    }

    pub fn add(&mut self, taint: Taint) {
        if taint.marks.contains(Marks::SAFE) {
            return;
        }
        let is_crowded = self.taints.len() >= MOST_TAINTS;
        let same = self.taints.iter().position(|it| it.origin == taint.origin);
        let kin =
            || self.taints.iter().position(|it| is_crowded && it.origin.root == taint.origin.root);
        let Some(known) = same.or_else(kin).map(|at| &mut self.taints[at]) else {
            return self.taints.push(taint);
        };
        if same.is_none() {
            known.origin.path.clear();
            known.marks |= Marks::DERIVED;
        }
        // The trace must show the way on which it is least safe.
        if !taint.marks.contains(known.marks & Marks::SAFE) {
            (known.trace, known.start) = (taint.trace, taint.start);
        }
        known.marks = known.marks.either(taint.marks);
    }

    pub fn marked(mut self, marks: Marks) -> Self {
        self.taints.iter_mut().for_each(|it| it.marks |= marks);
        self.taints.retain(|it| !it.marks.contains(Marks::SAFE));
        self
    }

    /// Keeps in the value what the guards on its way have shown, for when that way joins another.
    pub fn under(mut self, checked: &Checked) -> Self {
        if checked.entries().is_empty() {
            return self;
        }
        self.taints.iter_mut().for_each(|it| it.marks |= checked.marks(&it.origin));
        self.taints.retain(|it| !it.marks.contains(Marks::SAFE));
        let sides = [false, true].map(|truth| self.proves(truth).map(|it| it.and(checked)));
        self.with_sides(sides)
    }

    pub fn join(mut self, other: Self) -> Self {
        if self.proof.is_some()
            || other.proof.is_some()
            || self.constant.is_some() && other.constant.is_some()
        {
            let sides = [false, true].map(|truth| either(self.proves(truth), other.proves(truth)));
            let claims = [&self, &other].into_iter().flat_map(|it| &it.proof).map(|it| &it.claims);
            let claims = claims.max_by_key(|it| it.len()).cloned().unwrap_or_default();
            self.proof = Some(Rc::new(Proof { sides, claims }));
        }
        let is_null = |it: &Self| it.constant == Some(Constant::Null);
        if is_null(&self) {
            self.class = other.class;
        } else if self.class != other.class && !is_null(&other) {
            self.class = None;
        }
        self.constant.take_if(|it| Some(&*it) != other.constant.as_ref());
        other.taints.into_iter().for_each(|it| self.add(it));
        for object in other.objects {
            if !self.objects.contains(&object) && self.objects.len() < MOST_OBJECTS {
                self.objects.push(object);
            }
        }
        for function in other.functions {
            if !self.functions.contains(&function) && self.functions.len() < MOST_OBJECTS {
                self.functions.push(function);
            }
        }
        Self {
            label: self.label.or(other.label),
            regex: self.regex.or(other.regex),
            names_shell: self.names_shell || other.names_shell,
            kind_of_text: self.kind_of_text | other.kind_of_text,
            ..self
        }
    }

    pub fn joined(values: impl IntoIterator<Item = Self>) -> Self {
        values.into_iter().reduce(Self::join).unwrap_or_default()
    }
}
