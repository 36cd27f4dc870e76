//! Every message of the protocol, with the JSON Schema of every type in them.

use afterpass_protocol::methods::{self, Method, MethodVisitor};
use afterpass_protocol::notifications::{self, Notification, NotificationVisitor};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value};

pub const DEFINITIONS: &str = "#/definitions/";

pub struct Catalogue {
    pub messages: Vec<Message>,
    /// By name.
    pub types: Map<String, Value>,
}

pub struct Message {
    pub name: &'static str,
    /// The name of a type.
    pub params: String,
    /// `None` for a notification.
    pub result: Option<Value>,
}

/// A key with a default may be left out of a request, and is never left out of a reply.
struct Collector {
    messages: Vec<Message>,
    received: SchemaGenerator,
    sent: SchemaGenerator,
}

impl Catalogue {
    pub fn of_protocol() -> Self {
        let mut collector = Collector {
            messages: Vec::new(),
            received: SchemaSettings::draft07().for_deserialize().into_generator(),
            sent: SchemaSettings::draft07().for_serialize().into_generator(),
        };
        methods::visit(&mut collector);
        notifications::visit(&mut collector);
        collector.sent.subschema_for::<afterpass_protocol::Error>();
        // They travel in an LSP command.
        collector.received.subschema_for::<afterpass_protocol::Act>();
        collector.sent.subschema_for::<afterpass_protocol::Acted>();

        // A type that travels both ways takes the looser form, which is true of both.
        let mut types = collector.sent.take_definitions(true);
        types.extend(collector.received.take_definitions(true));
        types.sort_keys();
        for message in collector.messages.iter().filter(|message| message.result.is_some()) {
            // The connection supplies it.
            if let Some(Value::Array(required)) = types[&message.params].get_mut("required") {
                required.retain(|key| key != "caller");
            }
        }
        Self { messages: collector.messages, types }
    }
}

impl MethodVisitor for Collector {
    fn method<M: Method<Result: JsonSchema> + JsonSchema>(&mut self) {
        self.received.subschema_for::<M>();
        let result = Some(self.sent.subschema_for::<M::Result>().to_value());
        self.messages.push(Message { name: M::NAME, params: M::schema_name().into(), result });
    }
}

impl NotificationVisitor for Collector {
    fn notification<N: Notification + JsonSchema>(&mut self) {
        self.sent.subschema_for::<N>();
        self.messages.push(Message {
            name: N::NAME,
            params: N::schema_name().into(),
            result: None,
        });
    }
}

/// An object schema's keys, each with its schema and whether it is required.
pub fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value, bool)> {
    let mut keys = Vec::from_iter(schema["properties"].as_object().into_iter().flatten());
    keys.sort_by_key(|(key, _)| *key);
    let is_required =
        |key: &str| schema["required"].as_array().is_some_and(|all| all.iter().any(|it| it == key));
    keys.into_iter().map(move |(key, value)| (key, value, is_required(key)))
}
