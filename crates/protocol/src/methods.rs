//! The requests of the method table.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Caller, ChangeSpec, Report};

/// Binds a method's name to its parameters (`Self`) and its result.
pub trait Method: Serialize + DeserializeOwned + Send + 'static {
    const NAME: &'static str;
    type Result: Serialize + DeserializeOwned + Clone + Send + 'static;
}

objects! {
    /// Findings that the change introduced. Runs no repository code.
    pub struct Check {
        pub caller: Caller,
        #[serde(default)]
        pub change: ChangeSpec,
    }
}

impl Method for Check {
    const NAME: &'static str = "afterpass/check";
    type Result = Report;
}
