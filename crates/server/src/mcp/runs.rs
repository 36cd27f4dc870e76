//! The run configurations, a page at a time, for a model's context.

use afterpass_protocol::RunList;
use serde_json::{Value, json};

const PAGE: usize = 25;
const TEXT_BYTES: usize = 400;

pub fn compact(list: &RunList, offset: usize) -> Value {
    let clipped = |text: &str| match text.split_at(text.floor_char_boundary(TEXT_BYTES)) {
        (whole, "") => whole.to_owned(),
        (start, _) => format!("{start}…"),
    };
    let some = |texts: &[String]| Vec::from_iter(texts.iter().take(PAGE).map(|it| clipped(it)));
    let page = list.runs.iter().skip(offset).take(PAGE).map(|run| {
        let mut entry = json!({
            "name": run.name,
            "source": run.source,
            "kind": run.kind,
            "purpose": run.purpose,
            "command": clipped(&run.command.join(" ")),
            "members": some(&run.members),
            "folder": run.folder,
            "default": run.default,
            "runnable": run.runnable,
            "notHonoured": some(&run.not_honoured),
        });
        if let Some(keys) = entry.as_object_mut() {
            keys.retain(|_, value| ![json!(null), json!(""), json!([])].contains(value));
        }
        entry
    });
    let mut answer = json!({"runs": Vec::from_iter(page), "notVerified": some(&list.not_verified)});
    let next = offset.saturating_add(PAGE);
    if let further @ 1.. = list.runs.len().saturating_sub(next) {
        answer["leftOut"] = json!([format!("{further} further runs, from `offset` {next}")]);
    }
    answer
}
