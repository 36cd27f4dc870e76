//! Why a request could not run, and what to do about it.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

words! {
    pub enum ErrorKind {
        /// Not a repository, or git could not answer.
        Repository,
        /// A revision or merge base that does not exist here.
        Revision,
        Configuration,
        /// An argument that names nothing, or makes no sense.
        Usage,
        /// The request is valid, but not in the present state.
        Refused,
        /// The user's edits overlap the ones to be written.
        Conflict,
        Cancelled,
        Io,
        Internal,
    }
}

objects! {
    /// Also the `data` of a JSON-RPC error.
    pub struct Error {
        pub kind: ErrorKind,
        pub cause: String,
        pub remedy: String,
        /// Every reason against a rename. `cause` has the first ones in words.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub refusals: Vec<crate::Refusal>,
    }
}

impl Error {
    pub fn new(kind: ErrorKind, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), remedy: remedy.into(), refusals: Vec::new() }
    }

    /// `action` completes "could not …", as in "read src/a.py".
    pub fn io(action: impl fmt::Display, error: impl fmt::Display) -> Self {
        Self::new(
            ErrorKind::Io,
            format!("could not {action}: {error}"),
            "Check the path's permissions and the free disk space, then try again.",
        )
    }

    pub fn internal(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Internal, cause, "This is a bug in Afterpass; please report it.")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}
