//! Operators and string building: constants are folded, and comparisons become proofs.

use std::rc::Rc;

use afterpass_syntax::flow::{Constant, Id, Operator};
use afterpass_syntax::{Family, Names};
use afterpass_workspace::Danger;

use crate::run::Run;
use crate::sinks::claims;
use crate::value::{Checked, Marks, Proof, Value, either};

const LONGEST_CONSTANT: usize = 1000;
const QUERY_WORDS: Names =
    Names("select insert update delete where from values order table join like set and call");

pub fn boolean(truth: bool) -> Value {
    Value::of(Constant::Boolean(truth))
}

fn with_claims(mut value: Value, from: &Value, other: Option<&Value>) -> Value {
    let sides = [false, true].map(|truth| value.proves(truth));
    value.proof = Some(Rc::new(Proof { sides, claims: claims(from, other) }));
    value
}

pub fn negated(value: &Value) -> Value {
    with_claims(Value::proving(value.proves(true), value.proves(false)), value, None)
}

pub fn any_of(one: &Value, other: &Value) -> Value {
    let neither = one.proves(false).zip(other.proves(false)).map(|(one, other)| one.and(&other));
    Value::proving(neither, either(one.proves(true), other.proves(true)))
}

/// Whether a URL that starts so has its host behind it.
pub fn fixes_host(start: &str) -> bool {
    let rest = start.split_once("//").map_or(start, |it| it.1);
    rest.contains(['/', '?', '#'])
}

/// What a string shows of the values that are put into it.
pub fn marks_of_text(text: &str) -> Marks {
    let words = text.split(|it: char| !it.is_ascii_alphabetic());
    let words =
        Vec::from_iter(words.take(40).filter(|it| QUERY_WORDS.has(&it.to_ascii_lowercase())));
    let is_loud = |word: &&str| word.bytes().all(|it| it.is_ascii_uppercase());
    let starts =
        |word: &&str| Names("select insert update delete where").has(&word.to_ascii_lowercase());
    let mut marks = Marks::BUILT | Marks::DERIVED;
    marks.set(
        Marks::QUERY,
        words.iter().any(is_loud)
            || words.iter().any(starts) && (words.len() > 1 || text.contains('=')),
    );
    marks.set(
        Marks::MARKUP,
        text.as_bytes()
            .windows(2)
            .any(|it| it[0] == b'<' && (it[1].is_ascii_alphabetic() || it[1] == b'/')),
    );
    marks
}

fn spelt(constant: &Constant) -> String {
    match constant {
        Constant::Text(text) => text.to_string(),
        Constant::Number(number) => number.to_string(),
        Constant::Boolean(truth) => truth.to_string(),
        Constant::Null => "null".to_owned(),
    }
}

impl Run<'_, '_> {
    pub fn concatenated(&self, parts: &[Value]) -> Value {
        let constants: Option<String> =
            parts.iter().map(|it| it.constant.as_ref().map(spelt)).collect();
        if let Some(text) = constants.filter(|it| it.len() <= LONGEST_CONSTANT) {
            return Value::of(Constant::Text(text.into()));
        }
        let (mut made, mut start) = (Value::default(), String::new());
        let mut marks =
            marks_of_text(&Vec::from_iter(parts.iter().filter_map(Value::text)).join(" "));
        for part in parts {
            let flat = self.store.flat(part);
            marks |= flat.kind_of_text;
            let is_untrusted = flat.has_source();
            made = made.join(if fixes_host(&start) {
                flat.marked(Marks::safe_for(&[Danger::Url]))
            } else {
                flat
            });
            // What the program itself puts first is taken for a base URL.
            start.push_str(part.text().unwrap_or(if is_untrusted { "x" } else { "x/" }));
        }
        made.taints.iter_mut().for_each(|it| it.marks -= Marks::NORMALISED);
        Value { kind_of_text: marks, ..made.marked(marks) }
    }

    /// For `"… %s" % value` and its kin.
    pub fn formatted(&self, format: &Value, values: &[Value]) -> Value {
        let Some(text) = format.text() else {
            return self.concatenated(&[std::slice::from_ref(format), values].concat());
        };
        let holes = text
            .match_indices(['%', '{'])
            .filter(|(at, _)| !text[..*at].ends_with('%') && !text[*at..].starts_with("%%"));
        let holes = Vec::from_iter(holes.map(|it| it.0));
        let piece = |start, end| Value::of(Constant::Text(text[start..end].into()));
        let (mut parts, mut start) = (Vec::new(), 0);
        for (number, value) in values.iter().enumerate() {
            let end = holes.get(number).copied().unwrap_or(start);
            let is_number = holes.len() == values.len()
                && ["%d", "%i", "%f"].iter().any(|it| text[end..].starts_with(it));
            // Go and JavaScript print a string for `%d` too.
            let is_checked =
                is_number && matches!(self.frame.file.family, Family::Python | Family::Jvm);
            parts.extend([
                piece(start, end),
                if is_checked {
                    Value::default()
                } else {
                    Value { constant: None, ..value.clone() }
                },
            ]);
            start = end;
        }
        parts.push(piece(start, text.len()));
        self.concatenated(&parts)
    }

    pub fn binary(&mut self, operator: Operator, left: Id, right: Id) -> Value {
        let one = self.evaluate(left);
        if matches!(operator, Operator::And | Operator::Or | Operator::Otherwise) {
            return self.short_circuit(operator, one, right);
        }
        let other = self.evaluate(right);
        if let (Some(Constant::Number(one)), Some(Constant::Number(other))) =
            (&one.constant, &other.constant)
        {
            let number = match operator {
                Operator::Add => one.checked_add(*other),
                Operator::Subtract => one.checked_sub(*other),
                Operator::Multiply => one.checked_mul(*other),
                // Languages differ on fractions and on negative numbers.
                Operator::Divide => one.checked_div(*other).filter(|it| it * other == *one),
                Operator::Remainder => one.checked_rem(*other).filter(|_| *one >= 0 && *other > 0),
                Operator::Equal => return boolean(one == other),
                Operator::Less => return boolean(one < other),
                Operator::Greater => return boolean(one > other),
                _ => None,
            };
            return number.map(|it| Value::of(Constant::Number(it))).unwrap_or_default();
        }
        let is_python = self.frame.file.family == Family::Python;
        match operator {
            Operator::Add if self.store.objects(&one).any(|it| it.length.is_some()) => {
                self.appended(&one, &other)
            }
            Operator::Add => self.concatenated(&[one, other]),
            Operator::Remainder if is_python => {
                let values = self.items(&other).unwrap_or_else(|| vec![other.clone()]);
                self.formatted(&one, &values)
            }
            Operator::Divide if is_python => {
                Value { label: one.label.clone(), ..self.derived([&one, &other]) }
            }
            Operator::Equal => self.equal(&one, &other),
            Operator::In => self.holds(&other, &one),
            _ => {
                self.note_use_as_constant([&one, &other]);
                Value::default()
            }
        }
    }

    fn short_circuit(&mut self, operator: Operator, left: Value, right: Id) -> Value {
        let goes_on = operator == Operator::And;
        let first = self.aside(|run| {
            if operator == Operator::Otherwise
                && left.constant.as_ref().is_some_and(|it| *it != Constant::Null)
            {
                return left.clone();
            }
            run.assume(&left, !goes_on);
            let mut sides = [None, None];
            sides[usize::from(!goes_on)] = Some(Checked::default());
            // What is false holds nothing, and what joins two conditions is no claim by itself.
            if goes_on {
                Value::default().with_sides(sides)
            } else {
                left.clone().with_sides(sides)
            }
        });
        let second = self.aside(|run| {
            run.assume(&left, goes_on);
            run.evaluate(right)
        });
        self.store.merge(first.iter().chain(&second))
    }

    pub fn equal(&mut self, one: &Value, other: &Value) -> Value {
        self.note_use_as_constant([one, other]);
        let (value, fixed) =
            if one.constant.is_some() && other.constant.is_none() || other.has_source() {
                (other, one)
            } else {
                (one, other)
            };
        let shown = |marks| {
            Value::proving(Some(Checked::default()), Some(Checked::of(&value.taints, marks)))
        };
        let result = match (&value.constant, &fixed.constant) {
            (Some(one), Some(other))
                if std::mem::discriminant(one) == std::mem::discriminant(other) =>
            {
                return boolean(one == other);
            }
            (_, Some(Constant::Boolean(true))) => {
                Value::proving(value.proves(false), value.proves(true))
            }
            (None, Some(Constant::Null | Constant::Boolean(false))) => {
                // A value that is not null can still be false.
                let when_equal =
                    value.proves(false).map(|it| it.and(&Checked::of(&value.taints, Marks::SAFE)));
                Value::proving(
                    Some(value.proves(true).unwrap_or_default()),
                    Some(when_equal.unwrap_or_default()),
                )
            }
            _ if fixed.has_source() => return Value::default(),
            _ => shown(Marks::SAFE),
        };
        with_claims(result, value, Some(fixed))
    }

    /// Whether `whole`, a collection or a string, holds `part`.
    pub fn holds(&mut self, whole: &Value, part: &Value) -> Value {
        let nothing = Some(Checked::default());
        let dangers: &[Danger] = match (whole.text(), part.text()) {
            (Some(whole), Some(part)) => return boolean(whole.contains(part)),
            (_, Some(text)) if text.contains("..") || text == "/" => &[Danger::Path],
            // It may be asked of what stands between a literal's own quotes.
            (_, Some("'" | "\\'")) => {
                let mut taints = whole.taints.clone();
                taints
                    .iter_mut()
                    .for_each(|it| _ = it.origin.path.pop_if(|key| key.starts_with('?')));
                let marks = Marks::safe_for(&[Danger::Sql, Danger::Code]);
                return Value::proving(Some(Checked::of(&taints, marks)), nothing);
            }
            (_, Some("<")) => &[Danger::Html],
            (_, Some(_)) => return with_claims(Value::default(), whole, Some(part)),
            _ if whole.label.as_ref().is_some_and(|it| it.ends_with(".parents")) => {
                return Value::proving(
                    nothing,
                    Some(Checked::of(&whole.taints, Marks::safe_for(&[Danger::Path]))),
                );
            }
            _ if self.store.flat(whole).has_source() => return Value::default(),
            _ => return Value::proving(nothing, Some(Checked::of(&part.taints, Marks::SAFE))),
        };
        Value::proving(Some(Checked::of(&whole.taints, Marks::safe_for(dangers))), nothing)
    }
}
