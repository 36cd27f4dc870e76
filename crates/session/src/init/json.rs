//! Adds an entry to a JSON file, and leaves the rest of its text as it is.

use jsonc_parser::ast::{Object, Value as Node};
use jsonc_parser::common::Ranged;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use jsonc_parser::errors::ParseError;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde_json::Value;

use super::{Edited, Flaw};

/// What editors allow in settings files. Anything looser is a mistake that the agent would refuse.
const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// A server of our name is the user's to adjust, so it stays whatever it says.
pub fn add_server(text: &str, server: CstInputValue) -> Edited {
    let (file, settings) = parse(text, "mcpServers", None)?;
    let servers = settings.object_value_or_set("mcpServers");
    if servers.get("afterpass").is_some() {
        return Ok(None);
    }
    servers.append("afterpass", server);
    Ok(Some(file.to_string()))
}

/// `version` is for the formats that must state one.
pub fn add_hook(text: &str, event: &str, hook: CstInputValue, version: Option<u32>) -> Edited {
    let (file, settings) = parse(text, "hooks", Some(event))?;
    if let Some(version) = version.filter(|_| settings.get("version").is_none()) {
        settings.insert(0, "version", version.into());
    }
    let hooks = settings.object_value_or_set("hooks").array_value_or_set(event);
    if hooks.to_serde_value().as_ref().is_some_and(runs_our_hook) {
        return Ok(None);
    }
    hooks.append(hook);
    Ok(Some(file.to_string()))
}

/// Also with a path before it, or flags of the user's.
fn runs_our_hook(value: &Value) -> bool {
    if let Value::Array(hooks) = value {
        return hooks.iter().any(runs_our_hook);
    }
    let after_name = value["command"].as_str().and_then(|command| command.split_once("afterpass"));
    after_name.is_some_and(|(_, arguments)| arguments.contains(" hook stop"))
        || value.get("hooks").is_some_and(runs_our_hook)
}

/// Makes sure that `table` is an object and `list` in it an array, where they exist.
fn parse(text: &str, table: &str, list: Option<&str>) -> Result<(CstRootNode, CstObject), Flaw> {
    let unparsed =
        |error: ParseError| Flaw { offset: error.range().start, why: error.kind().to_string() };
    let tree = parse_to_ast(text, &CollectOptions::default(), &DIALECT).map_err(unparsed)?;
    if let Some(root) = &tree.value
        && let Some(node) = member(object(root, "the file")?, table)?
    {
        let entries = object(node, &format!("`{table}`"))?;
        if let Some(list) = list
            && let Some(node) = member(entries, list)?.filter(|node| node.as_array().is_none())
        {
            return Err(Flaw { offset: node.start(), why: format!("`{list}` must hold a list") });
        }
    }
    let file = CstRootNode::parse(text, &DIALECT).map_err(unparsed)?;
    let settings = file.object_value_or_set();
    Ok((file, settings))
}

fn object<'a>(node: &'a Node<'a>, name: &str) -> Result<&'a Object<'a>, Flaw> {
    let flaw = || Flaw { offset: node.start(), why: format!("{name} must hold an object") };
    node.as_object().ok_or_else(flaw)
}

/// Readers disagree on which of two equal keys counts.
fn member<'a>(object: &'a Object<'a>, key: &str) -> Result<Option<&'a Node<'a>>, Flaw> {
    let mut members = object.properties.iter().filter(|member| member.name.as_str() == key);
    match (members.next(), members.next()) {
        (_, Some(second)) => {
            Err(Flaw { offset: second.start(), why: format!("`{key}` appears twice") })
        }
        (first, None) => Ok(first.map(|member| &member.value)),
    }
}
