//! The protocol as TypeScript types. A schema that it cannot express is an error, never `any`.

use afterpass_protocol::PROTOCOL_VERSION;
use serde_json::Value;

use super::NOTICE;
use super::catalogue::{Catalogue, DEFINITIONS, properties};
use crate::Result;

pub fn module(catalogue: &Catalogue) -> Result<String> {
    let (mut requests, mut notifications) = (String::new(), String::new());
    for message in &catalogue.messages {
        let (name, params) = (message.name, &message.params);
        match message.result.as_ref().map(|schema| expression(schema, "  ")).transpose()? {
            Some(it) => requests += &format!("  {name:?}: {{ params: {params}; result: {it} }};\n"),
            None => notifications += &format!("  {name:?}: {params};\n"),
        }
    }
    let mut blocks = vec![
        format!("// {}", NOTICE.replace(". ", ".\n// ")),
        format!("export const PROTOCOL_VERSION = {PROTOCOL_VERSION};"),
        format!("/** What a client may ask. */\nexport interface Requests {{\n{requests}}}"),
        format!(
            "/** What the server tells. */\nexport interface Notifications {{\n{notifications}}}"
        ),
    ];
    for (name, schema) in &catalogue.types {
        let body = expression(schema, "").map_err(|error| format!("in {name}: {error}"))?;
        let declaration = if body.starts_with("{\n") && body.ends_with('}') {
            format!("export interface {name} {body}")
        } else if body.starts_with('\n') {
            format!("export type {name} ={body};")
        } else {
            format!("export type {name} = {body};")
        };
        blocks.push(comment(schema, "") + &declaration);
    }
    Ok(blocks.join("\n\n") + "\n")
}

fn expression(schema: &Value, indent: &str) -> Result<String> {
    let list = |key: &str| schema[key].as_array().map(Vec::as_slice);
    let union = |members: Result<Vec<String>>| members.map(|members| members.join(" | "));
    if let Some(name) = schema["$ref"].as_str().and_then(|it| it.strip_prefix(DEFINITIONS)) {
        Ok(name.to_owned())
    } else if let Some(value) = schema.get("const") {
        Ok(value.to_string())
    } else if let Some(values) = list("enum") {
        union(Ok(values.iter().map(Value::to_string).collect()))
    } else if let Some([only]) = list("allOf") {
        expression(only, indent)
    } else if let Some(members) = list("anyOf") {
        union(members.iter().map(|member| expression(member, indent)).collect())
    } else if let Some(variants) = list("oneOf").filter(|_| schema.get("properties").is_none()) {
        let (inner, deeper) = (format!("{indent}  "), format!("{indent}    "));
        let line =
            |it| Ok(format!("\n{}{inner}| {}", comment(it, &inner), expression(it, &deeper)?));
        variants.iter().map(line).collect()
    } else if let Some(kinds) = list("type") {
        union(kinds.iter().map(|kind| of_kind(kind, schema, indent)).collect())
    } else if schema.as_object().is_some_and(|it| it.keys().all(|key| key == "description")) {
        Ok("unknown".to_owned())
    } else {
        of_kind(&schema["type"], schema, indent)
    }
}

fn of_kind(kind: &Value, schema: &Value, indent: &str) -> Result<String> {
    let values = &schema["additionalProperties"];
    Ok(match kind.as_str() {
        Some(name @ ("string" | "boolean" | "null")) => name.to_owned(),
        Some("integer" | "number") => "number".to_owned(),
        Some("array") => match expression(&schema["items"], indent)? {
            item if item.contains('|') => format!("({item})[]"),
            item => format!("{item}[]"),
        },
        Some("object") if values.is_object() => {
            format!("Record<string, {}>", expression(values, indent)?)
        }
        Some("object") if schema.get("oneOf").is_none() => {
            let (inner, mut members) = (format!("{indent}  "), String::new());
            for (key, value, is_required) in properties(schema) {
                let mark = if is_required { "" } else { "?" };
                members += &comment(value, &inner);
                members += &format!("{inner}{key}{mark}: {};\n", expression(value, &inner)?);
            }
            if members.is_empty() {
                return Ok("Record<string, never>".to_owned());
            }
            format!("{{\n{members}{indent}}}")
        }
        _ => return Err(format!("no TypeScript is known for {schema}").into()),
    })
}

fn comment(schema: &Value, indent: &str) -> String {
    let Some(text) = schema["description"].as_str() else { return String::new() };
    let text = text.replace("*/", "*\\/");
    if !text.contains('\n') {
        return format!("{indent}/** {text} */\n");
    }
    let lines = text.lines().map(|line| format!("{indent} * {line}").trim_end().to_owned() + "\n");
    format!("{indent}/**\n{}{indent} */\n", String::from_iter(lines))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn optional_nullable_and_unknown_shapes() {
        let names = json!({"type": "array", "items": {"type": ["string", "null"]}});
        let counts = json!({"type": "object", "additionalProperties": {"type": "integer"}});
        let schema =
            json!({"type": "object", "properties": {"a": names, "b": counts}, "required": ["a"]});
        let expected = "{\n  a: (string | null)[];\n  b?: Record<string, number>;\n}";
        assert_eq!(expression(&schema, "").unwrap(), expected);
        assert!(expression(&json!({"not": {}}), "").is_err());
    }
}
