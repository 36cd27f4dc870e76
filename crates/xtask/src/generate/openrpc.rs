//! The protocol as an OpenRPC document.

use afterpass_protocol::PROTOCOL_VERSION;
use serde_json::{Value, json};

use super::NOTICE;
use super::catalogue::{Catalogue, DEFINITIONS, Message, properties};

pub fn document(catalogue: &Catalogue) -> Value {
    let methods = catalogue.messages.iter().map(|it| method(it, &catalogue.types[&it.params]));
    let mut document = json!({
        "openrpc": "1.3.2",
        "info": {
            "title": "Afterpass",
            "version": PROTOCOL_VERSION.to_string(),
            "description": format!("{NOTICE} A method without a result is a notification from the server."),
        },
        "methods": Vec::from_iter(methods),
        "components": {"schemas": catalogue.types},
    });
    point_at_components(&mut document);
    document
}

fn method(message: &Message, params: &Value) -> Value {
    let mut keys = Vec::from_iter(properties(params));
    // OpenRPC wants the required ones first.
    keys.sort_by_key(|&(_, _, required)| !required);
    let keys = keys.into_iter();
    let keys =
        keys.map(|(name, schema, it)| json!({"name": name, "required": it, "schema": schema}));
    let mut method =
        json!({"name": message.name, "paramStructure": "by-name", "params": Vec::from_iter(keys)});
    if let Some(description) = params.get("description") {
        method["description"] = description.clone();
    }
    if let Some(schema) = &message.result {
        method["result"] = json!({"name": "result", "schema": schema});
    }
    method
}

fn point_at_components(value: &mut Value) {
    if let Some(Value::String(target)) = value.get_mut("$ref") {
        *target = target.replace(DEFINITIONS, "#/components/schemas/");
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(point_at_components),
        Value::Object(members) => members.values_mut().for_each(point_at_components),
        _ => {}
    }
}
