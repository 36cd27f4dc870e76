//! Reads OpenAPI 3 and Swagger 2. References are followed, so it makes no difference where a
//! schema is written or what its component is called.

mod bodies;
mod files;

use rustc_hash::FxHashMap;

use self::files::{Files, Located};
use super::{Flow, GroupId, Part, ROOT, Schema};
use crate::Malformed;

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

/// Whether `text` may be an API's root document. It need not parse.
pub fn is_openapi(text: &str) -> bool {
    let states_version = |(at, key): (usize, &str)| {
        let (before, after) = (&text[..at], &text[at + key.len()..]);
        let value = after.trim_start_matches(['"', '\'', ' ']).strip_prefix(':');
        (before.is_empty() || before.ends_with(['\n', '\r', '"', '\'']))
            && value
                .is_some_and(|it| it.trim_start_matches(['"', '\'', ' ']).starts_with(['2', '3']))
    };
    text.contains("info")
        && text.match_indices("openapi").chain(text.match_indices("swagger")).any(states_version)
}

struct Reader<'a> {
    schema: &'a mut Schema,
    /// The members of each body that has been met, by its node's address.
    bodies: FxHashMap<(usize, Flow), GroupId>,
    unread: Vec<bodies::Unread<'a>>,
}

impl Schema {
    /// `load` gives the text of the root document and of those that it refers to. An error comes
    /// with the path of the one at fault.
    pub fn read_openapi(
        &mut self,
        file: &str,
        load: &dyn Fn(&str) -> Option<String>,
    ) -> Result<(), (String, Malformed)> {
        let files = Files::load(file, load)?;
        let root = files.root();
        let mut reader = Reader { schema: self, bodies: FxHashMap::default(), unread: Vec::new() };
        if let Some(base) = root.get("basePath").filter(|it| it.node.text().is_some()) {
            let traits = vec![("value", base.node.text().unwrap_or_default().to_owned())];
            reader.schema.add(ROOT, Part { traits, ..base.part("setting", "basePath", "") });
        }
        for (path, item) in root.entries_of("paths").chain(root.entries_of("webhooks")) {
            let item = item.followed();
            for (method, operation) in item.entries().filter(|it| METHODS.contains(&it.0)) {
                reader.operation(method, path, item, operation);
            }
        }
        reader.read_bodies();
        let components = root.get("components").into_iter().flat_map(|it| it.entries_of("schemas"));
        for (name, body) in components.chain(root.entries_of("definitions")) {
            reader.component(name, body);
        }
        reader.read_bodies();
        Ok(())
    }
}

impl<'a> Reader<'a> {
    fn operation(&mut self, method: &str, path: &str, item: Located<'a>, operation: Located<'a>) {
        let name = format!("{} {path}", method.to_uppercase());
        // Only its place in the path identifies a path parameter.
        let pieces: Vec<&str> = path.split(['{', '}']).collect();
        let fixed: Vec<&str> = pieces.iter().copied().step_by(2).collect();
        let group = self.schema.add(
            ROOT,
            Part {
                key: format!("{method} {}", fixed.join("{}")),
                number: operation.node.text_at("operationId").map(str::to_owned),
                ..operation.part("operation", &name, "")
            },
        );
        for written in operation.items_of("parameters").chain(item.items_of("parameters")) {
            let parameter = written.followed();
            let text = |key| parameter.node.text_at(key).unwrap_or_default();
            let (noun, key) = match text("in") {
                "path" => {
                    let place = pieces.iter().position(|&it| it == text("name"));
                    ("path parameter", place.unwrap_or_default().to_string())
                }
                "header" => ("header", text("name").to_lowercase()),
                "cookie" => ("cookie", text("name").to_owned()),
                "body" => ("request body", String::new()),
                _ => ("parameter", text("name").to_owned()),
            };
            let is_in_path = text("in") == "path";
            let part = Part {
                key: format!("{noun} {key}"),
                flow: Flow::Request,
                is_required: !is_in_path && parameter.node.is_true("required"),
                is_nameless: is_in_path,
                ..written.part(noun, text("name"), &name)
            };
            self.add_typed(group, part, parameter.get("schema").unwrap_or(parameter));
        }
        if let Some(body) = operation.get("requestBody").map(Located::followed) {
            let is_required = body.node.is_true("required");
            let part = Part { name: name.clone(), ..body.part("request body of", "body", "") };
            self.message(group, Part { is_required, flow: Flow::Request, ..part }, body);
        }
        for (status, response) in operation.entries_of("responses") {
            // A client copes with a failure that no longer happens.
            let is_nameless = !status.starts_with(['2', '3']);
            let part = response.part("response", status, &name);
            self.message(
                group,
                Part { is_nameless, flow: Flow::Response, ..part },
                response.followed(),
            );
        }
    }

    /// A request or a response.
    fn message(&mut self, group: GroupId, part: Part, message: Located<'a>) {
        let (flow, name) = (part.flow, part.name.clone());
        let contents = self.schema.add(group, part);
        let bare = message.get("schema").map(|_| ("application/json", message));
        for (media_type, content) in message.entries_of("content").chain(bare) {
            let part = Part { flow, ..content.part("body", media_type, &name) };
            self.add_typed(contents, part, content.get("schema").unwrap_or(content));
        }
    }
}
