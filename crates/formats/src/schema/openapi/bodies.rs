//! The JSON schemas of parameters, requests and responses.

use std::collections::BTreeSet;

use super::Reader;
use super::files::Located;
use crate::schema::{Flow, GroupId, Part, ROOT};

const MOST_PIECES: usize = 64;

/// A body whose group is still to be filled.
pub struct Unread<'a> {
    pieces: Vec<Located<'a>>,
    name: String,
    flow: Flow,
    group: GroupId,
}

impl<'a> Reader<'a> {
    /// Adds `part` with the type and the members that `written` gives it.
    pub(super) fn add_typed(&mut self, group: GroupId, mut part: Part, written: Located<'a>) {
        let pieces = pieces(written);
        let types = pieces.iter().filter_map(|it| it.node.get("type")).flat_map(|it| it.texts());
        let types: BTreeSet<&str> = types.filter(|&it| it != "null").collect();
        if !types.is_empty() {
            part.traits.push(("type", Vec::from_iter(types).join(" or ")));
        }
        let format = pieces.iter().find_map(|it| it.node.text_at("format"));
        part.traits.extend(format.map(|format| ("format", format.to_owned())));
        if part.flow == Flow::Response && pieces.iter().any(is_nullable) {
            part.is_required = false;
        }
        let key = (address(written), part.flow);
        part.members = Some(*self.bodies.entry(key).or_insert_with(|| {
            let name = written.referred_name().unwrap_or(&part.name).to_owned();
            let group = self.schema.new_group();
            self.unread.push(Unread { pieces, name, flow: part.flow, group });
            group
        }));
        self.schema.add(group, part);
    }

    /// One that an operation uses is compared there, as a request or as a response.
    pub(super) fn component(&mut self, name: &str, written: Located<'a>) {
        let part = Part { is_nameless: true, ..written.part("schema", name, "") };
        let flows = [Flow::Request, Flow::Response];
        match flows.iter().find_map(|&flow| self.bodies.get(&(address(written), flow))) {
            Some(&members) => drop(self.schema.add(ROOT, Part { members: Some(members), ..part })),
            None => self.add_typed(ROOT, part, written),
        }
    }

    pub(super) fn read_bodies(&mut self) {
        while let Some(body) = self.unread.pop() {
            body.pieces.iter().for_each(|&piece| self.read_piece(&body, piece));
        }
    }

    fn read_piece(&mut self, body: &Unread<'a>, piece: Located<'a>) {
        let Unread { name, flow, group, .. } = body;
        let part = |at: Located<'_>, noun, own| Part { flow: *flow, ..at.part(noun, own, name) };
        let required = body.pieces.iter().filter_map(|it| it.node.get("required"));
        let required: Vec<&str> = required.flat_map(|it| it.texts()).collect();
        for (key, property) in piece.entries_of("properties") {
            let other_way = if *flow == Flow::Request { "readOnly" } else { "writeOnly" };
            if !property.node.is_true(other_way) {
                let is_required = required.contains(&key);
                let part = Part { is_required, ..part(property, "property", key) };
                self.add_typed(*group, part, property);
            }
        }
        for (key, noun) in [("items", "item of"), ("additionalProperties", "value of")] {
            if let Some(inner) = piece.get(key).filter(|it| it.node.text().is_none()) {
                let part = Part { name: name.clone(), ..part(inner, noun, "") };
                self.add_typed(*group, part, inner);
            }
        }
        for value in piece.items_of("enum") {
            let Some(text) = value.node.text() else { continue };
            self.schema.add(*group, part(value, "enum value", text));
        }
        for alternative in Some(alternatives(piece)).filter(|it| it.len() > 1).unwrap_or_default() {
            let own = alternative.referred_name().or(alternative.node.text_at("type"));
            let Some(own) = own.filter(|&it| it != "object") else { continue };
            self.add_typed(*group, part(alternative, "alternative", own), alternative);
        }
    }
}

fn address(written: Located<'_>) -> usize {
    std::ptr::from_ref(written.followed().node).addr()
}

/// The schemas that all hold for a value.
fn pieces(written: Located<'_>) -> Vec<Located<'_>> {
    let (mut pieces, mut next) = (vec![written.followed()], 0);
    while let Some(&piece) = pieces.get(next).filter(|_| pieces.len() < MOST_PIECES) {
        let only = Some(alternatives(piece)).filter(|it| it.len() == 1).unwrap_or_default();
        pieces.extend(piece.items_of("allOf").chain(only).map(Located::followed));
        next += 1;
    }
    pieces
}

fn options(piece: Located<'_>) -> impl Iterator<Item = Located<'_>> {
    piece.items_of("oneOf").chain(piece.items_of("anyOf"))
}

fn alternatives(piece: Located<'_>) -> Vec<Located<'_>> {
    options(piece).filter(|it| it.node.text_at("type") != Some("null")).collect()
}

fn is_nullable(piece: &Located<'_>) -> bool {
    let mut types = options(*piece).chain([*piece]).filter_map(|it| it.node.get("type"));
    piece.node.is_true("nullable") || types.any(|it| it.texts().any(|name| name == "null"))
}
