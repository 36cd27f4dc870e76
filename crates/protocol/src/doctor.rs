//! Whether Afterpass is set up, and what would enable a model.

use std::path::PathBuf;

use crate::Caller;

words! {
    pub enum Health {
        Fine,
        /// It works without.
        Absent,
        Broken,
    }
}

objects! {
    /// Sends each configured model one small request, with none of the repository's text.
    pub struct Doctor {
        pub caller: Caller,
    }

    pub struct Checkup {
        pub schema_version: u32,
        pub config_file: PathBuf,
        pub checks: Vec<HealthCheck>,
        /// Empty once a model or an agent is chosen.
        pub offers: Vec<Offer>,
    }

    pub struct HealthCheck {
        pub name: String,
        pub health: Health,
        /// With the remedy, if it is broken.
        pub detail: String,
    }

    /// Something at hand that could make fixes.
    pub struct Offer {
        /// Such as "OPENAI_API_KEY is set".
        pub found: String,
        /// The lines for `configFile` that enable it.
        pub settings: String,
    }
}
