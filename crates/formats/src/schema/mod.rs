//! OpenAPI, protobuf and GraphQL schemas, reduced to what a client depends on.

mod difference;
mod graphql;
mod openapi;
mod protobuf;

use std::rc::Rc;

pub use difference::{Difference, Verdict, differences};
pub use openapi::is_openapi;

/// Groups of parts. They can form cycles, as types do.
#[derive(Debug)]
pub struct Schema {
    groups: Vec<Vec<Part>>,
}

type GroupId = usize;
const ROOT: GroupId = 0;

/// An operation, type, field, parameter or value.
#[derive(Debug, Clone, Default)]
pub struct Part {
    /// Such as "field".
    pub noun: &'static str,
    /// With its owner's, such as `Order.total`.
    pub name: String,
    pub file: Rc<str>,
    pub line: u32,
    /// Tells it from the others of its group.
    key: String,
    /// What else does, and would stay if it were renamed.
    number: Option<String>,
    /// Such as its type. Any change of these breaks clients.
    traits: Vec<(&'static str, String)>,
    flow: Flow,
    is_required: bool,
    /// Clients depend only on its members, since other files can declare it too.
    is_shared: bool,
    /// Clients cannot depend on its name.
    is_nameless: bool,
    members: Option<GroupId>,
}

/// Who supplies a part.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Flow {
    Request,
    Response,
    #[default]
    Both,
}

impl Default for Schema {
    fn default() -> Self {
        Self { groups: vec![Vec::new()] }
    }
}

impl Schema {
    fn new_group(&mut self) -> GroupId {
        self.groups.push(Vec::new());
        self.groups.len() - 1
    }

    /// Adds `part`, unless the group has it, and gives the group for its members.
    fn add(&mut self, group: GroupId, mut part: Part) -> GroupId {
        let known = self.groups[group].iter_mut().find(|it| it.key == part.key);
        if let Some((Some(members), known)) = known.map(|it| (it.members, it)) {
            known.is_shared &= part.is_shared;
            return members;
        }
        let members = part.members.unwrap_or_else(|| self.new_group());
        part.members = Some(members);
        self.groups[group].push(part);
        members
    }

    fn members(&self, part: &Part) -> &[Part] {
        part.members.map_or(&[], |group| &self.groups[group])
    }
}
