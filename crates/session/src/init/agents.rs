//! Where each coding agent keeps a project's MCP servers and hooks, and how it spells them.

use afterpass_protocol::CodingAgent;
use jsonc_parser::cst::CstInputValue;
use jsonc_parser::json;

use super::{Edited, json as json_file, toml};

/// Ample for a first check of a large repository.
const HOOK_SECONDS: u32 = 120;

/// Codex allows a tool one minute, which is short for a test suite, and hides from a server the
/// variables that are not named, here those that say where the daemon and the sessions are.
const CODEX_SERVER: &[&str] = &[
    r#"command = "afterpass""#,
    r#"args = ["mcp"]"#,
    "tool_timeout_sec = 1800",
    r#"env_vars = ["AFTERPASS_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "XDG_STATE_HOME"]"#,
];

pub struct Entry {
    pub file: &'static str,
    pub holds: &'static str,
    pub add: fn(&str) -> Edited,
    /// What the user must do before the agent uses it.
    pub step: &'static str,
}

pub fn server(agent: CodingAgent) -> Entry {
    match agent {
        CodingAgent::Claude => Entry {
            file: ".mcp.json",
            holds: "the MCP server for Claude Code",
            add: |text| json_file::add_server(text, stdio_server(json!(["mcp"]))),
            step: "Restart Claude Code, and approve the project's `afterpass` server when it asks.",
        },
        CodingAgent::Codex => Entry {
            file: ".codex/config.toml",
            holds: "the MCP server for Codex",
            add: |text| toml::add_server(text, CODEX_SERVER),
            step: "Restart Codex and trust this project: it reads .codex/ only in trusted ones.",
        },
        CodingAgent::Cursor => Entry {
            file: ".cursor/mcp.json",
            holds: "the MCP server for Cursor",
            // Cursor does not promise to start a server in the project.
            add: |text| {
                json_file::add_server(
                    text,
                    stdio_server(json!(["-C", "${workspaceFolder}", "mcp"])),
                )
            },
            step: "In Cursor's MCP settings, see that the `afterpass` server is switched on.",
        },
    }
}

pub fn stop_hook(agent: CodingAgent) -> Entry {
    match agent {
        CodingAgent::Claude => Entry {
            file: ".claude/settings.json",
            holds: "the stop hook for Claude Code",
            add: |text| json_file::add_hook(text, "Stop", hook_group(CodingAgent::Claude), None),
            step: "Restart Claude Code and trust this folder; `/hooks` then lists the stop hook, \
                   which runs unless `disableAllHooks` is set.",
        },
        CodingAgent::Codex => Entry {
            file: ".codex/hooks.json",
            holds: "the stop hook for Codex",
            add: |text| json_file::add_hook(text, "Stop", hook_group(CodingAgent::Codex), None),
            step: "In Codex, trust this project, then trust the stop hook under `/hooks`. If hooks \
                   are off, set `hooks = true` (in older versions, `codex_hooks`) under \
                   `[features]` in its config.toml.",
        },
        CodingAgent::Cursor => Entry {
            file: ".cursor/hooks.json",
            holds: "the stop hook for Cursor",
            add: |text| {
                let command = hook_command(CodingAgent::Cursor);
                let hook = json!({"command": command, "timeout": HOOK_SECONDS});
                json_file::add_hook(text, "stop", hook, Some(1))
            },
            step: "In Cursor, trust this workspace; the Hooks tab of its settings then lists the \
                   stop hook.",
        },
    }
}

fn stdio_server(arguments: CstInputValue) -> CstInputValue {
    json!({"type": "stdio", "command": "afterpass", "args": arguments})
}

fn hook_group(agent: CodingAgent) -> CstInputValue {
    let command = hook_command(agent);
    json!({"hooks": [{"type": "command", "command": command, "timeout": HOOK_SECONDS}]})
}

fn hook_command(agent: CodingAgent) -> String {
    format!("afterpass hook stop --agent {agent}")
}
