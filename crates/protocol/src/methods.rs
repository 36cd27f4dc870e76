//! The requests of the method table.
//!
//! Where a request names a `session`, a unique prefix of its id will do, and none means the
//! latest of the caller's worktree.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{
    Caller, ChangeSpec, Decision, Dismissal, EditScope, Error, Inspection, Packet, Report,
    RuleDescription, SessionSettings, SessionState, SessionSummary,
};

/// Binds a method's name to its parameters (`Self`) and its result.
pub trait Method: Serialize + DeserializeOwned + Send + 'static {
    const NAME: &'static str;
    type Result: Serialize + DeserializeOwned + Clone + Send + 'static;
}

/// Meets every method's types, as the generator of `protocol/` does.
pub trait MethodVisitor {
    fn method<M: Method<Result: schemars::JsonSchema> + schemars::JsonSchema>(&mut self);
}

macro_rules! methods {
    ($($name:literal: $request:ty => $result:ty,)*) => {
        $(impl Method for $request {
            const NAME: &'static str = $name;
            type Result = $result;
        })*

        pub const NAMES: &[&str] = &[$($name),*];

        pub fn visit(visitor: &mut impl MethodVisitor) {
            $(visitor.method::<$request>();)*
        }
    };
}

methods! {
    "afterpass/check": Check => Report,
    "afterpass/verify": Verify => Report,
    "afterpass/debug": crate::DebugAt => crate::Recording,
    "afterpass/trace": crate::TraceCalls => crate::Recording,
    "afterpass/review": crate::ReviewChange => crate::Reviewed,
    "afterpass/gate": crate::Gate => crate::Gated,
    "afterpass/decideGate": crate::DecideGate => crate::GateDecision,
    "afterpass/calibrate": crate::Calibrate => crate::Calibrated,
    "afterpass/buildLabels": crate::BuildLabels => crate::LabelsBuilt,
    "afterpass/sampleFindings": crate::SampleFindings => crate::FindingSample,
    "afterpass/confirm": crate::Confirm => crate::Confirmed,
    "afterpass/stats": crate::GetStats => crate::Stats,
    "afterpass/listConventions": crate::ListConventions => crate::ConventionList,
    "afterpass/api": crate::GetApi => crate::Api,
    "afterpass/listRuns": crate::ListRuns => crate::RunList,
    "afterpass/startSession": StartSession => SessionStarted,
    "afterpass/cancelSession": CancelSession => SessionSummary,
    "afterpass/resumeSession": ResumeSession => SessionStarted,
    "afterpass/approveCommand": crate::ApproveCommand => crate::CommandRequest,
    "afterpass/setEditScope": SetEditScope => ScopeSet,
    "afterpass/submitDiagnostics": SubmitDiagnostics => DiagnosticsSubmitted,
    "afterpass/getStatus": GetStatus => ServerStatus,
    "afterpass/getSession": GetSession => SessionSummary,
    "afterpass/listSessions": ListSessions => SessionList,
    "afterpass/getEvidence": GetEvidence => Packet,
    "afterpass/getPatch": crate::GetPatch => crate::PatchFiles,
    "afterpass/getLog": crate::GetLog => crate::LogExcerpt,
    "afterpass/replay": crate::Replay => crate::Replayed,
    "afterpass/decide": Decide => Decided,
    "afterpass/doctor": crate::Doctor => crate::Checkup,
    "afterpass/init": crate::Init => crate::SetUp,
    "afterpass/agentStopped": crate::AgentStopped => crate::StopAnswer,
    "afterpass/refs": crate::FindReferences => crate::References,
    "afterpass/rename": crate::Rename => crate::Renamed,
    "afterpass/dismiss": Dismiss => Dismissal,
    "afterpass/undoDismissal": UndoDismissal => Dismissal,
    "afterpass/listDismissals": ListDismissals => DismissalList,
    "afterpass/explain": Explain => RuleList,
}

objects! {
    /// Findings that the change introduced. Runs no repository code.
    pub struct Check {
        pub caller: Caller,
        #[serde(default)]
        pub change: ChangeSpec,
        /// Asks for `afterpass/progress` notifications that carry it.
        pub progress_token: Option<String>,
    }

    /// Runs the project's inspections and tests on the change, in a shadow copy.
    #[derive(Default)]
    pub struct Verify {
        pub caller: Caller,
        #[serde(default)]
        pub change: ChangeSpec,
        /// The run configurations to use. Empty: all.
        #[serde(default)]
        pub runs: Vec<String>,
        /// Runs again what an earlier verification has a result for.
        #[serde(default)]
        pub fresh: bool,
        /// Runs only the tests that reach the change, where those can be picked.
        #[serde(default)]
        pub affected: bool,
        /// Also tries whether the tests notice when the change is missing or wrong.
        #[serde(default)]
        pub prove: bool,
        /// How long that may take. The default is five minutes.
        pub prove_seconds: Option<f64>,
        pub progress_token: Option<String>,
    }

    /// Answers as soon as the request proves valid. The session outlives the call.
    pub struct StartSession {
        pub caller: Caller,
        #[serde(default)]
        pub change: ChangeSpec,
        #[serde(default)]
        pub settings: SessionSettings,
    }

    pub struct SessionStarted {
        pub session: String,
    }

    /// The session is `running` until its test processes are dead.
    pub struct CancelSession {
        pub caller: Caller,
        pub session: Option<String>,
    }

    /// Runs an interrupted, cancelled or handed-off session again, under the same id.
    pub struct ResumeSession {
        pub caller: Caller,
        pub session: Option<String>,
        /// Replaces the session's scope, unless empty.
        #[serde(default)]
        pub scope: Vec<String>,
        /// How much longer it may take. The default is its limit once more.
        pub seconds: Option<f64>,
        /// How many more it may make. The default is its limit once more.
        pub attempts: Option<u32>,
        /// How many more it may spend. The default is what is left.
        pub tokens: Option<u64>,
        /// The same for dollars.
        pub cost_usd: Option<f64>,
        /// For the open question: words, or an option's number.
        pub answer: Option<String>,
        /// As in `SessionSettings`.
        #[serde(default)]
        pub attended: bool,
    }

    /// Changes the scope of a running session. If none is named and none runs, it changes the
    /// scope that this worktree's next session starts with. With no entries it only asks.
    pub struct SetEditScope {
        pub caller: Caller,
        pub session: Option<String>,
        #[serde(default)]
        pub add: Vec<String>,
        /// An entry that is in the scope leaves it; any other is excluded.
        #[serde(default)]
        pub remove: Vec<String>,
        /// For the next session: whether `add` joins the files of the change, in place of replacing them.
        #[serde(default)]
        pub keep_changed_files: bool,
    }

    pub struct ScopeSet {
        /// `null` for the next session.
        pub session: Option<String>,
        #[serde(flatten)]
        pub scope: EditScope,
    }

    /// An editor's inspection results for one file. They replace its earlier ones.
    pub struct SubmitDiagnostics {
        pub caller: Caller,
        /// Relative to the repository's root, or absolute.
        pub file: String,
        /// The text that was inspected. The results count only for a file that holds it.
        pub content: String,
        pub diagnostics: Vec<Inspection>,
    }

    pub struct DiagnosticsSubmitted {
        /// Relative to the repository's root.
        pub file: String,
        pub diagnostics: usize,
    }

    /// What the server is doing.
    pub struct GetStatus {
        pub caller: Caller,
    }

    pub struct ServerStatus {
        pub version: String,
        /// The ids of the sessions that it runs.
        pub sessions: Vec<String>,
        /// Of the calls at work. A cancelled one is listed until its processes have ended.
        pub progress_tokens: Vec<String>,
    }

    pub struct GetSession {
        pub caller: Caller,
        pub session: Option<String>,
    }

    pub struct ListSessions {
        pub caller: Caller,
        #[serde(default)]
        pub all_worktrees: bool,
    }

    pub struct SessionList {
        /// Newest first.
        pub sessions: Vec<SessionSummary>,
        /// Why each of the others could not be read.
        pub unreadable: Vec<Error>,
    }

    pub struct GetEvidence {
        pub caller: Caller,
        pub session: Option<String>,
    }

    pub struct Decide {
        pub caller: Caller,
        pub session: Option<String>,
        pub decision: Decision,
        /// Consent to apply a patch that no test has run on.
        #[serde(default)]
        pub unverified: bool,
    }

    pub struct Decided {
        pub session: String,
        pub decision: Decision,
        pub state: SessionState,
        /// The files that were written.
        pub written: Vec<String>,
        /// Those among them that had been edited since, and were merged.
        pub merged: Vec<String>,
        /// Sentences that say what the decision leaves open.
        pub notes: Vec<String>,
    }

    /// Looks for the finding in the change, then in recent reviews and sessions.
    pub struct Dismiss {
        pub caller: Caller,
        #[serde(default)]
        pub change: ChangeSpec,
        /// A finding's id, or a unique prefix.
        pub finding: String,
        pub reason: Option<String>,
        /// Writes it to the repository's own files, for the whole team.
        #[serde(default)]
        pub share: bool,
        /// A JSON report to look for the finding in, such as one from CI.
        pub report: Option<std::path::PathBuf>,
    }

    pub struct UndoDismissal {
        pub caller: Caller,
        pub finding: String,
    }

    pub struct ListDismissals {
        pub caller: Caller,
    }

    pub struct DismissalList {
        pub dismissals: Vec<Dismissal>,
    }

    /// One rule, or all. Needs no repository.
    pub struct Explain {
        pub caller: Caller,
        pub rule: Option<String>,
    }

    pub struct RuleList {
        pub rules: Vec<RuleDescription>,
    }
}
