//! Variables and expressions, each as one line.

use afterpass_protocol::Variable;
use serde_json::{Value, json};

use super::Shown;
use super::session::{Session, list};
use super::wire::Fault;

const LEVELS: u32 = 2;
const MOST_ITEMS: usize = 20;

impl Session<'_, '_> {
    /// Those of the innermost scope.
    pub fn variables(
        &mut self,
        frame: &Value,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Variable>, Fault> {
        let scopes = self.wire.ask("scopes", json!({"frameId": frame["id"]}))?;
        let mut variables = Vec::new();
        for variable in self.children(&scopes["scopes"][0])? {
            let name = variable["name"].as_str().unwrap_or_default().to_owned();
            if is_wanted(&name) {
                let value = self.show(&variable, LEVELS)?;
                variables.push(Variable { name, value, failed: false });
            }
        }
        Ok(variables)
    }

    pub fn evaluate(&mut self, expression: &str, frame: &Value) -> Result<Variable, Fault> {
        let request = json!({"expression": expression, "frameId": frame["id"], "context": "watch"});
        let (value, failed) = match self.wire.ask("evaluate", request) {
            Ok(answer) => (self.show(&answer, LEVELS)?, false),
            Err(Fault::Refused(why)) => (why, true),
            Err(fault) => return Err(fault),
        };
        Ok(Variable { name: expression.to_owned(), value, failed })
    }

    fn children(&mut self, parent: &Value) -> Result<Vec<Value>, Fault> {
        let Some(reference @ 1..) = parent["variablesReference"].as_u64() else {
            return Ok(Vec::new());
        };
        let mut request = json!({"variablesReference": reference});
        if parent["indexedVariables"].as_u64() > Some(MOST_ITEMS as u64) {
            (request["start"], request["count"]) = (json!(0), json!(MOST_ITEMS + 1));
        }
        match self.wire.ask("variables", request) {
            Ok(answer) => Ok(list(&answer["variables"]).to_vec()),
            Err(Fault::Refused(_)) => Ok(Vec::new()),
            Err(fault) => Err(fault),
        }
    }

    fn show(&mut self, variable: &Value, levels: u32) -> Result<String, Fault> {
        let text = variable["value"].as_str().or(variable["result"].as_str()).unwrap_or_default();
        let has_names = match self.adapter.show(variable, text) {
            Shown::As(text) => return Ok(text),
            Shown::ByFields => true,
            Shown::ByItems => false,
        };
        let kind = variable["type"].as_str().unwrap_or_default();
        if levels == 0 {
            return Ok(format!("{kind} {{…}}"));
        }
        let mut children = self.children(variable)?;
        children.retain(|it| !matches!(it["name"].as_str(), Some("len()" | "[raw]")));
        let mut parts = Vec::new();
        for child in children.iter().take(MOST_ITEMS) {
            let name = child["name"].as_str().filter(|_| has_names).map(|it| format!("{it}: "));
            parts.push(name.unwrap_or_default() + &self.show(child, levels - 1)?);
        }
        parts.extend((children.len() > MOST_ITEMS).then(|| "…".to_owned()));
        let parts = parts.join(", ");
        Ok(if has_names { format!("{kind} {{{parts}}}") } else { format!("[{parts}]") })
    }
}
