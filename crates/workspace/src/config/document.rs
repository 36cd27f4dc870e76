//! Walks a TOML file, so that every complaint can name its line.

use std::ops::Range;

use crate::user_files::{decode_settings, line_at};
use afterpass_protocol::{Error, ErrorKind, Result};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::nearest;

pub(super) struct Document<'a> {
    name: &'a str,
    text: String,
}

/// A value, with the key that leads to it.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    document: &'a Document<'a>,
    value: &'a DeValue<'a>,
    offset: usize,
    pub key: &'a str,
}

impl<'a> Document<'a> {
    pub fn decode(name: &'a str, bytes: &[u8]) -> Result<Self> {
        let text = decode_settings(bytes).map_err(|line| {
            let cause = format!("{name}:{line}: the text is neither UTF-8 nor UTF-16");
            Error::new(ErrorKind::Configuration, cause, "Save the file as UTF-8.")
        })?;
        Ok(Self { name, text })
    }

    pub fn read<T>(&self, read_root: impl FnOnce(Node) -> Result<T>) -> Result<T> {
        let table = DeTable::parse(&self.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            self.error(offset, error.message().trim(), "Correct the TOML syntax on that line.")
        })?;
        let value = DeValue::Table(table.into_inner());
        read_root(Node { document: self, value: &value, offset: 0, key: "" })
    }

    fn error(&self, offset: usize, problem: &str, remedy: &str) -> Error {
        let cause = format!("{}:{}: {problem}", self.name, line_at(self.text.as_bytes(), offset));
        Error::new(ErrorKind::Configuration, cause, remedy)
    }
}

impl<'a> Node<'a> {
    pub fn line(&self) -> u32 {
        line_at(self.document.text.as_bytes(), self.offset)
    }

    pub fn error(&self, problem: &str, remedy: &str) -> Error {
        self.document.error(self.offset, problem, remedy)
    }

    /// `what` is a noun, such as "rule".
    pub fn unknown(&self, what: &str, typed: &str, known: &[&str]) -> Error {
        let remedy = match nearest(typed, known.iter().copied()) {
            Some(name) => format!("Did you mean `{name}`?"),
            None if known.is_empty() => format!("Remove it, or define that {what} first."),
            None => format!("Use one of: {}.", known.join(", ")),
        };
        self.error(&format!("unknown {what} `{typed}`"), &remedy)
    }

    pub fn mismatch(&self, expected: &str, example: &str) -> Error {
        let problem = format!("`{}` must be {expected}", self.key);
        self.error(&problem, &format!("Write it like {example}."))
    }

    fn child(&self, key: &'a str, span: Range<usize>, value: &'a Spanned<DeValue<'a>>) -> Self {
        Self { document: self.document, value: value.get_ref(), offset: span.start, key }
    }

    /// In the file's order.
    pub fn entries(&self) -> Result<Vec<Self>> {
        let example = format!("`[{}]`, with its settings on the lines below", self.key);
        let table = self.value.as_table().ok_or_else(|| self.mismatch("a table", &example))?;
        let mut entries: Vec<_> =
            table.iter().map(|(key, value)| self.child(key.get_ref(), key.span(), value)).collect();
        entries.sort_by_key(|entry| entry.offset);
        Ok(entries)
    }

    /// The value of each of `keys`. Any other key is an error.
    pub fn fields<const N: usize>(&self, keys: [&str; N]) -> Result<[Option<Self>; N]> {
        let mut fields = [None; N];
        for entry in self.entries()? {
            let index = keys.iter().position(|&key| key == entry.key);
            fields[index.ok_or_else(|| entry.unknown("key", entry.key, &keys))?] = Some(entry);
        }
        Ok(fields)
    }

    pub fn items(&self, is_item: fn(&DeValue<'a>) -> bool) -> Option<Vec<Self>> {
        let items = self.value.as_array()?.iter().map(|it| self.child(self.key, it.span(), it));
        items.map(|item| is_item(item.value).then_some(item)).collect()
    }

    pub fn tables(&self) -> Result<Vec<Self>> {
        let example = format!("`[[{}]]`, with double brackets", self.key);
        self.items(DeValue::is_table).ok_or_else(|| self.mismatch("a list of tables", &example))
    }

    pub fn strings(&self) -> Result<Vec<(String, Self)>> {
        let example = format!("`{} = [\"one\", \"two\"]`", self.key);
        let items = self.items(DeValue::is_str);
        let items = items.ok_or_else(|| self.mismatch("a list of strings", &example))?;
        items.into_iter().map(|item| Ok((item.string()?, item))).collect()
    }

    pub fn string(&self) -> Result<String> {
        let example = format!("`{} = \"text\"`, in quotes", self.key);
        let text = self.value.as_str().filter(|text| !text.contains('\0'));
        text.map(str::to_owned).ok_or_else(|| self.mismatch("a string", &example))
    }

    /// A count from 0.
    pub fn position(&self) -> Result<usize> {
        let number = self.value.as_integer().and_then(|it| it.as_str().parse().ok());
        number.ok_or_else(|| self.mismatch("0 or more", &format!("`{} = [0]`", self.key)))
    }

    pub fn switch(&self) -> Result<bool> {
        let example = format!("`{} = false`", self.key);
        self.value.as_bool().ok_or_else(|| self.mismatch("true or false", &example))
    }

    pub fn amount(&self) -> Result<f64> {
        let fraction = self.value.as_float().and_then(|it| it.as_str().parse().ok());
        let number = fraction.or_else(|| self.count::<u32>().ok().map(f64::from));
        number.filter(|it| it.is_finite() && *it >= 0.0).ok_or_else(|| {
            self.mismatch("a number, zero or more", &format!("`{} = 0.5`", self.key))
        })
    }

    pub fn count<T: TryFrom<u64>>(&self) -> Result<T> {
        let number = self.value.as_integer();
        let number = number.and_then(|it| u64::from_str_radix(it.as_str(), it.radix()).ok());
        number.and_then(|number| T::try_from(number).ok()).ok_or_else(|| {
            self.mismatch("a whole number, zero or more", &format!("`{} = 3`", self.key))
        })
    }
}
