//! How to start an installed coding agent, and what it says afterwards.

use afterpass_protocol::Question;
use afterpass_workspace::{AgentSettings, Preset};
use serde_json::Value;

use crate::text::gist;

/// What an agent printed.
#[derive(Debug, Default, PartialEq)]
pub struct Account {
    pub words: String,
    /// All of them, and the cached ones.
    pub tokens: Option<(u64, u64)>,
    pub cost: Option<f64>,
    /// Some agents fail, and exit with 0.
    pub error: Option<String>,
    /// It stopped at the cost that it was given.
    pub is_out_of_money: bool,
}

/// Each reads its brief from standard input, may edit files, and asks nobody anything.
pub fn command(agent: &AgentSettings, dollars: Option<f64>) -> Vec<String> {
    let flags = match agent.preset {
        None => "",
        // The repository's own settings could start hooks and servers.
        Some(Preset::Claude) => {
            "--print --output-format json --permission-mode acceptEdits --no-session-persistence \
             --setting-sources user --strict-mcp-config"
        }
        Some(Preset::Codex) => {
            "exec --json --sandbox workspace-write --skip-git-repo-check --ephemeral -"
        }
        Some(Preset::Gemini) => "--output-format json --approval-mode auto_edit --skip-trust",
    };
    let mut command = agent.command.clone();
    command.extend(flags.split_whitespace().map(str::to_owned));
    if let (Some(Preset::Claude), Some(dollars)) = (agent.preset, dollars) {
        command.extend(["--max-budget-usd".to_owned(), format!("{dollars:.4}")]);
    }
    command
}

/// Files with which a repository could make an agent run code, or loosen its permissions.
pub fn is_own_setting(path: &str) -> bool {
    let folders = [".claude/settings", ".codex/", ".gemini/"];
    path == ".mcp.json" || folders.iter().any(|start| path.starts_with(start))
}

impl Account {
    /// Any of the presets' formats, whatever the command. Other output is its words.
    pub fn read(stdout: &str) -> Self {
        let start = stdout.find('{').unwrap_or(0);
        let values =
            serde_json::from_str(&stdout[start..]).map(|whole| vec![whole]).unwrap_or_else(|_| {
                stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()).collect()
            });
        let mut account = Self::default();
        for value in
            values.iter().flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), |all| all))
        {
            account.take(value);
        }
        if account == Self::default() {
            account.words = stdout.to_owned();
        }
        account
    }

    fn take(&mut self, value: &Value) {
        let count = |usage: &Value, keys: &[&str]| {
            keys.iter().filter_map(|key| usage[key].as_u64()).fold(0, u64::saturating_add)
        };
        let mut add = |usage: &Value, all: &[&str], cached: &str| {
            if usage.is_object() {
                let (tokens, before) = self.tokens.unwrap_or_default();
                self.tokens = Some((
                    tokens.saturating_add(count(usage, all)),
                    before.saturating_add(count(usage, &[cached])),
                ));
            }
        };
        let read = "cache_read_input_tokens";
        match value["type"].as_str() {
            Some("result") => {
                add(
                    &value["usage"],
                    &["input_tokens", "cache_creation_input_tokens", read, "output_tokens"],
                    read,
                );
            }
            Some("turn.completed") => {
                add(&value["usage"], &["input_tokens", "output_tokens"], "cached_input_tokens")
            }
            _ => {
                let models = value["stats"]["models"].as_object().into_iter().flatten();
                models.for_each(|(_, model)| add(&model["tokens"], &["total"], "cached"));
            }
        }
        let message =
            Some(&value["item"]["text"]).filter(|_| value["item"]["type"] == "agent_message");
        let mut words = [&value["result"], &value["response"]].into_iter().chain(message);
        if let Some(words) = words.find_map(Value::as_str) {
            self.words = words.to_owned();
        }
        self.cost = value["total_cost_usd"].as_f64().filter(|it| *it >= 0.0).or(self.cost);
        self.is_out_of_money |= value["subtype"] == "error_max_budget_usd";
        if value["is_error"] == true {
            self.error = value["result"].as_str().or(value["subtype"].as_str()).map(str::to_owned);
        } else if let Some(message) = value["error"]["message"].as_str() {
            self.error = Some(message.to_owned());
        }
    }

    pub fn question(&self) -> Option<Question> {
        let after = |mark: &'static str| {
            let lines =
                self.words.lines().map(|line| line.trim_start_matches(['*', '-', '#', '`', ' ']));
            lines.filter_map(move |line| {
                Some(gist(line.strip_prefix(mark)?.trim_matches(['*', '`']), 1000))
            })
        };
        let question = after("QUESTION:").next_back()?;
        Some(Question { question, options: after("OPTION:").take(8).collect(), answer: None })
    }

    pub fn summary(&self) -> String {
        let words =
            &self.words[self.words.ceil_char_boundary(self.words.len().saturating_sub(500))..];
        gist(words, 500)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_presets_output_gives_its_words_and_tokens() {
        let claude = r#"{"type":"result","is_error":false,"result":"Done.","total_cost_usd":0.5,
            "usage":{"input_tokens":5,"cache_creation_input_tokens":15,"cache_read_input_tokens":70,"output_tokens":10}}"#;
        let codex = concat!(
            r#"{"type":"item.completed","item":{"type":"agent_message","text":"Done."}}"#,
            "\n",
            r#"{"type":"turn.completed","usage":{"input_tokens":90,"cached_input_tokens":70,"output_tokens":10}}"#,
        );
        let gemini = r#"Loaded.
            {"response":"Done.","stats":{"models":{"a":{"tokens":{"total":60,"cached":70}},"b":{"tokens":{"total":40}}}}}"#;
        for (output, cost) in [(claude, Some(0.5)), (codex, None), (gemini, None)] {
            let account = Account {
                words: "Done.".into(),
                tokens: Some((100, 70)),
                cost,
                ..Account::default()
            };
            assert_eq!(Account::read(output), account);
        }
        let failed = Account::read(r#"{"type":"turn.failed","error":{"message":"401"}}"#);
        assert_eq!(failed.error.as_deref(), Some("401"));
        let asked =
            Account::read("I see {two} ways.\n**QUESTION:** Which?\n- OPTION: a\n- OPTION: b");
        assert_eq!(
            asked.question().map(|it| (it.question, it.options.len())),
            Some(("Which?".into(), 2))
        );
    }
}
