//! Dotted names such as `Statement.execute*`, matched against the end of a value's name.

pub struct Pattern {
    /// It must match the whole name.
    is_anchored: bool,
    /// The choices for each part. `**` stands for any number of parts.
    parts: Vec<Vec<String>>,
}

fn fits(choice: &str, word: &str) -> bool {
    match (choice.strip_prefix('*'), choice.strip_suffix('*')) {
        (Some(_), Some(_)) => word.contains(choice.trim_matches('*')),
        (Some(end), None) => word.ends_with(end),
        (None, Some(start)) => word.starts_with(start),
        (None, None) => word == choice,
    }
}

impl Pattern {
    pub fn new(text: &str) -> Self {
        let parts = text.trim_start_matches('^').split('.');
        let parts = parts.map(|it| it.split('|').map(str::to_owned).collect()).collect();
        Self { is_anchored: text.starts_with('^'), parts }
    }

    pub fn may_end_in(&self, word: &str) -> bool {
        self.parts.last().is_some_and(|choices| choices.iter().any(|it| fits(it, word)))
    }

    pub fn matches(&self, name: &str) -> bool {
        self.matches_end(&self.parts, &Vec::from_iter(name.split('.')))
    }

    fn matches_end(&self, parts: &[Vec<String>], words: &[&str]) -> bool {
        match (parts.split_last(), words.split_last()) {
            (None, _) => words.is_empty() || !self.is_anchored,
            (Some((last, rest)), _) if last[0] == "**" => {
                (0..=words.len()).any(|end| self.matches_end(rest, &words[..end]))
            }
            (Some((last, rest)), Some((word, before))) => {
                last.iter().any(|it| fits(it, word)) && self.matches_end(rest, before)
            }
            (Some(_), None) => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    fn the_end_of_a_name_counts() {
        for (pattern, name, matches) in [
            ("Statement.execute*", "java.sql.Statement.executeQuery", true),
            ("Statement.execute*", "MyStatement.execute", false),
            ("os.system|popen", "os.popen", true),
            ("os.system", "system", false),
            ("^eval", "eval", true),
            ("^eval", "model.eval", false),
            ("Command.**.arg", "Command.new.env.arg", true),
            ("Command.**.arg", "Parser.new.arg", false),
        ] {
            assert_eq!(Pattern::new(pattern).matches(name), matches, "{pattern} on {name}");
        }
    }
}
