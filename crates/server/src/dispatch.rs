//! From JSON-RPC to a typed handler and back. A panic stays in its request.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use afterpass_protocol::methods::Method;
use afterpass_protocol::{Error, ErrorKind, Result};
use afterpass_session::Cancel;
use jsonrpsee::RpcModule;
use jsonrpsee::types::{ErrorObjectOwned, Params};
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tower_lsp::jsonrpc::{self, ErrorCode};

use crate::connection::message;
use crate::state::State;

type Handler<M> = fn(M, &Arc<State>, &Cancel) -> Result<<M as Method>::Result>;

pub struct Table(RpcModule<State>);

impl Table {
    pub fn new(state: Arc<State>) -> Self {
        Self(RpcModule::from_arc(state))
    }

    /// `handler` may block: each call has its own thread, and is cancelled when it is dropped.
    pub fn add<M: Method>(&mut self, handler: Handler<M>) {
        let method = move |params, state, _| call(handler, params, state);
        self.0.register_async_method(M::NAME, method).expect("each method is added once");
    }

    pub fn into_module(self) -> RpcModule<State> {
        self.0
    }
}

pub async fn answer(table: &RpcModule<State>, request: &str) -> String {
    match table.raw_json_request(request, 1).await {
        Ok((response, _)) => response.get().to_owned(),
        Err(error) => {
            let is_json = serde_json::from_str::<Value>(request).is_ok();
            let code = if is_json { ErrorCode::InvalidRequest } else { ErrorCode::ParseError };
            let error = malformed(code, format!("this is not a JSON-RPC request: {error}"));
            json!({"jsonrpc": "2.0", "id": null, "error": error}).to_string()
        }
    }
}

async fn call<M: Method>(
    handler: Handler<M>,
    params: Params<'static>,
    state: Arc<State>,
) -> Result<M::Result, ErrorObjectOwned> {
    // By way of a value, or the error would name a column of a text that the client never sent.
    let request = serde_json::from_str::<Value>(params.as_str().unwrap_or("{}"));
    let request: M = request.and_then(serde_json::from_value).map_err(|error| {
        malformed(ErrorCode::InvalidParams, format!("wrong parameters for {}: {error}", M::NAME))
    })?;
    let guard = CancelOnDrop(Cancel::default());
    let (sender, receiver) = oneshot::channel();
    let (shared, cancel) = (Arc::clone(&state), guard.0.clone());
    let job = move || {
        let began = Instant::now();
        let result = catch_unwind(AssertUnwindSafe(|| handler(request, &shared, &cancel)));
        // Only the error's kind: its words may quote the request.
        let error =
            result.as_ref().map_or(Some(ErrorKind::Internal), |it| Some(it.as_ref().err()?.kind));
        let (error, ms) = (error.map(tracing::field::display), began.elapsed().as_millis());
        tracing::info!(method = M::NAME, ms, error, "answered");
        // It fails only when the caller has left.
        sender.send(result.ok()).ok();
    };
    state.spawn(job).map_err(failure)?;
    let panicked = || Err(Error::internal(format!("{} panicked", M::NAME)));
    receiver.await.ok().flatten().unwrap_or_else(panicked).map_err(failure)
}

pub struct CancelOnDrop(pub Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

fn failure(error: Error) -> ErrorObjectOwned {
    for_table(message::failed(error))
}

fn malformed(code: ErrorCode, cause: String) -> ErrorObjectOwned {
    for_table(message::malformed(code, cause))
}

fn for_table(error: jsonrpc::Error) -> ErrorObjectOwned {
    ErrorObjectOwned::owned(error.code.code() as i32, error.message, error.data)
}

#[cfg(test)]
mod tests {
    use afterpass_protocol::methods::{Explain, RuleList};

    use super::*;

    async fn ask(request: &str) -> Value {
        let mut table = Table::new(Arc::default());
        table.add(|request: Explain, _, _| match request.rule.as_deref() {
            Some("panic") => panic!("on purpose"),
            Some(_) => Err(Error::new(ErrorKind::Refused, "the cause", "The remedy.")),
            None => Ok(RuleList { rules: Vec::new() }),
        });
        serde_json::from_str(&answer(&table.into_module(), request).await).unwrap()
    }

    fn explain(rule: Value) -> String {
        let params = json!({"caller": {"cwd": "/"}, "rule": rule});
        json!({"jsonrpc": "2.0", "id": 7, "method": Explain::NAME, "params": params}).to_string()
    }

    #[tokio::test]
    async fn an_error_travels_as_data() {
        let reply = ask(&explain(json!("other"))).await;
        let data = json!({"kind": "refused", "cause": "the cause", "remedy": "The remedy."});
        assert_eq!((&reply["id"], &reply["error"]["data"]), (&json!(7), &data));
    }

    #[tokio::test]
    async fn a_panic_stays_in_its_request() {
        assert_eq!(ask(&explain(json!("panic"))).await["error"]["data"]["kind"], "internal");
        assert_eq!(ask(&explain(Value::Null)).await["result"], json!({"rules": []}));
    }

    #[tokio::test]
    async fn malformed_requests_get_the_standard_codes() {
        let unknown = r#"{"jsonrpc": "2.0", "id": 1, "method": "other"}"#;
        for (request, code) in
            [("{", -32700), ("{}", -32600), (unknown, -32601), (&explain(json!(1)), -32602)]
        {
            assert_eq!(ask(request).await["error"]["code"], code, "{request}");
        }
    }
}
