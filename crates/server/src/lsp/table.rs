//! The method table, called with JSON that is already parsed.

use jsonrpsee::Methods;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{self, Response};

pub struct Table(pub Methods);

impl Table {
    pub fn has(&self, method: &str) -> bool {
        self.0.method(method).is_some()
    }

    pub async fn call(&self, method: &str, params: Value) -> jsonrpc::Result<Value> {
        // The table takes fewer kinds of id than a client may use.
        let request = json!({"jsonrpc": "2.0", "id": 0, "method": method, "params": params});
        let answer = self.0.raw_json_request(&request.to_string(), 1).await;
        let response = answer.and_then(|(answer, _)| answer.get().parse::<Response>());
        response.map_err(|_| jsonrpc::Error::internal_error())?.into_parts().1
    }
}
