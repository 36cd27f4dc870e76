//! Calls that ask something of a value, and so show it to be safe on one side.

use afterpass_syntax::{Family, Names};
use afterpass_workspace::Danger;

use super::regex;
use crate::calls::Call;
use crate::operators::fixes_host;
use crate::run::Run;
use crate::value::{Checked, Marks, Value};

const HOLDING: Names =
    Names("contains Contains includes has containsKey contains_key hasOwnProperty hasOwn");
const STARTING: Names = Names("startsWith startswith starts_with HasPrefix is_relative_to");
const MATCHING: Names = Names(
    "matches fullmatch matchEntire match Match MatchString test is_match search find containsMatchIn",
);
const DEMANDING: Names = Names("require check checkArgument checkState isTrue assert invariant");

impl Run<'_, '_> {
    /// One of the project's own may also throw, or return an error.
    pub fn guard(&mut self, call: &Call, marks: Marks, is_own: bool) -> Value {
        let subject = self.derived(
            call.receiver.iter().filter(|_| call.arguments.is_empty()).chain(call.values()),
        );
        let (shown, nothing) = (Checked::of(&subject.taints, marks), Some(Checked::default()));
        let is_question =
            Names("is* Is* has* Has* can* *alid *Ok *_ok *llowed *afe").has(&call.name);
        if is_own && !is_question {
            self.store.checked = self.store.checked.and(&shown);
            return Value::default();
        }
        Value::proving(nothing, Some(shown))
    }

    pub fn asked(&mut self, call: &Call) -> Option<Value> {
        let (name, nothing) = (&*call.name, Some(Checked::default()));
        // Go's `strings.Contains(a, b)` is `a.contains(b)` elsewhere.
        let (subject, other) = match (&call.receiver, call.argument(0), call.argument(1)) {
            (_, Some(one), Some(other)) if !DEMANDING.has(name) => (one, Some(other)),
            (Some(receiver), other, _) if !DEMANDING.has(name) => (receiver, other),
            (None, Some(value), _) if name == "isNaN" => (value, Some(value)),
            // As in `all(it.isalnum() for it in text)`.
            (None, Some(tests), _) if name == "all" => {
                let shown = self.store.field(tests, &self.any_key(call.id)).proves(true)?;
                let mut wholes = shown.entries().to_vec();
                wholes.iter_mut().for_each(|it| _ = it.0.path.pop_if(|key| key.starts_with('?')));
                return Some(Value::proving(nothing, Some(wholes.into_iter().collect())));
            }
            (_, Some(condition), _)
                if DEMANDING.has(name)
                    && (name != "require" || self.frame.file.family == Family::Jvm) =>
            {
                self.assume(condition, true);
                return Some(Value::default());
            }
            _ => return None,
        };
        let is_regex = |it: &Value| {
            it.regex.is_some() || it.label.as_ref().is_some_and(|it| it.contains("regexp"))
        };
        Some(match name {
            "equals" | "equalsIgnoreCase" | "EqualFold" | "eq" => self.equal(subject, other?),
            "isNaN" => Value::proving(Some(Checked::of(&other?.taints, Marks::SAFE)), nothing),
            "relative_to" => {
                self.store.checked = self
                    .store
                    .checked
                    .and(&Checked::of(&subject.taints, Marks::safe_for(&[Danger::Path])));
                return None;
            }
            _ if HOLDING.has(name) => self.holds(subject, other?),
            _ if STARTING.has(name) => {
                let start = other.filter(|it| !it.has_source())?;
                let normalised = subject.taints.iter().filter(|it| {
                    it.marks.contains(Marks::NORMALISED)
                        || !it.origin.is_source() && it.marks.is_empty()
                });
                let inside = Checked::of(
                    &Vec::from_iter(normalised.cloned()),
                    Marks::safe_for(&[Danger::Path]),
                );
                match start.text() {
                    Some(text) if text.starts_with("..") => Value::proving(Some(inside), nothing),
                    text => {
                        let url = if text.is_none_or(fixes_host) {
                            Marks::safe_for(&[Danger::Url])
                        } else {
                            Marks::empty()
                        };
                        Value::proving(
                            nothing,
                            Some(inside.and(&Checked::of(&subject.taints, url))),
                        )
                    }
                }
            }
            _ if MATCHING.has(name)
                && (!matches!(name, "find" | "search")
                    || regex::given(call).is_some()
                        && (call.label.starts_with("re.") || is_regex(subject))) =>
            {
                let tested = self.derived([subject].into_iter().chain(other));
                let sides = regex::sides(regex::given(call), name, self.frame.file.family)
                    .map(|marks| Some(Checked::of(&tested.taints, marks)));
                tested.with_sides(sides)
            }
            _ => return None,
        })
    }
}
