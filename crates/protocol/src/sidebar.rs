//! All that an editor's plugin shows, ready to draw, and the one way in which it acts.
//!
//! Every text is plain, on one line unless it says otherwise, and may come from the repository.

words! {
    pub enum SectionKind {
        Session,
        Findings,
        Scope,
        Attempts,
        Evidence,
    }

    pub enum Icon {
        Error,
        Warning,
        Info,
        Passed,
        Running,
        Question,
        Command,
        File,
        Folder,
        Selection,
        Excluded,
        /// The item is a button for its first action, whose kind decides the picture.
        Button,
    }

    pub enum Tone {
        Idle,
        Running,
        /// A running session has used 80% of a limit.
        NearLimit,
        /// A person has something to approve, to answer or to take over.
        NeedsYou,
    }

    pub enum ActionKind {
        Start,
        Cancel,
        Resume,
        Answer,
        Diff,
        Approve,
        Reject,
        Undo,
        Allow,
        Deny,
        Fix,
        Dismiss,
        Confirm,
        AddToScope,
        RemoveFromScope,
    }

    pub enum InputKind {
        Text,
        /// Files and folders.
        Paths,
    }
}

objects! {
    /// Sent only to a client whose `initializationOptions` have `sidebar: true`.
    pub struct SidebarChanged {
        /// The URI of the worktree's root.
        pub worktree: String,
        /// It replaces the last. `null` once the worktree has left the workspace.
        pub sidebar: Option<Sidebar>,
    }

    /// Sent in place of a sidebar, for a workspace folder that is in no repository.
    pub struct FolderSkipped {
        /// Its URI.
        pub folder: String,
        pub error: crate::Error,
    }

    pub struct Sidebar {
        /// The root folder's name.
        pub name: String,
        /// The latest one's id.
        pub session: Option<String>,
        pub status: Status,
        /// One of each kind, in order.
        pub sections: Vec<Section>,
        /// What a command palette offers now; at most one of a kind.
        pub actions: Vec<Action>,
        /// The URIs of the files whose inspection results are wanted.
        pub changed: Vec<String>,
        /// For the gutter. It has no file whose lines have moved since the tests ran.
        pub uncovered: Vec<Uncovered>,
        pub notice: Option<Notice>,
    }

    /// For the status bar.
    pub struct Status {
        pub text: String,
        /// It has several lines.
        pub tooltip: String,
        pub tone: Tone,
    }

    pub struct Section {
        pub kind: SectionKind,
        pub title: String,
        /// Never empty.
        pub items: Vec<Item>,
    }

    pub struct Item {
        /// Unique in its sidebar, and the same in the next, so that folds and selections can stay.
        pub id: String,
        pub label: String,
        /// Fainter, after the label.
        pub description: Option<String>,
        /// All of it, in several lines.
        pub tooltip: Option<String>,
        pub icon: Option<Icon>,
        /// A click goes there. Without one, it takes the first action of a button or a `diff`.
        pub place: Option<Place>,
        pub actions: Vec<Action>,
        pub children: Vec<Item>,
        /// Whether its children show at first.
        pub expanded: bool,
    }

    pub struct Place {
        pub uri: String,
        /// From 1.
        pub line: u32,
    }

    pub struct Uncovered {
        pub uri: String,
        /// From 1.
        pub lines: Vec<u32>,
    }

    /// To be shown once, as a notification.
    pub struct Notice {
        pub id: String,
        pub text: String,
        pub is_warning: bool,
        pub actions: Vec<Action>,
    }

    /// A client asks for `input`, has `confirmation` confirmed, saves if `saves`, and then sends
    /// an `Act`.
    pub struct Action {
        pub kind: ActionKind,
        pub title: String,
        /// Opaque.
        pub token: String,
        pub input: Option<Input>,
        /// A question, perhaps in several lines.
        pub confirmation: Option<String>,
        /// Whether the worktree's unsaved files are to be saved first, inspection results sent,
        /// and open files reloaded afterwards.
        pub saves: bool,
    }

    pub struct Input {
        pub kind: InputKind,
        pub prompt: String,
        /// Texts to offer. Any other may be typed.
        pub options: Vec<String>,
    }

    /// The argument of the LSP command `afterpass.act`.
    pub struct Act {
        pub token: String,
        pub text: Option<String>,
        /// URIs.
        #[serde(default)]
        pub paths: Vec<String>,
        /// For a session that it starts.
        #[serde(default)]
        pub settings: crate::SessionSettings,
        /// The name of the run configuration that the editor has selected. A session takes it if it
        /// runs tests, and says so otherwise.
        pub selected_run: Option<String>,
    }

    /// Its result.
    #[derive(Default)]
    pub struct Acted {
        /// To show in the editor's diff view.
        pub diff: Vec<FileVersions>,
        /// An LSP `WorkspaceEdit`, to apply.
        pub edit: Option<serde_json::Value>,
    }

    /// Reads both versions of each file of a session's patch.
    pub struct GetPatch {
        pub caller: crate::Caller,
        pub session: Option<String>,
    }

    pub struct PatchFiles {
        pub session: String,
        pub files: Vec<FileVersions>,
    }

    /// A version is `null` if the file is absent, or no text.
    pub struct FileVersions {
        pub file: String,
        pub before: Option<String>,
        pub after: Option<String>,
    }
}
