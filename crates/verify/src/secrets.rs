//! Keeps secret values out of logs and evidence.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use afterpass_formats::secrets;
pub(crate) use afterpass_formats::secrets::MASK;
use regex::{Captures, Regex, RegexBuilder};

use crate::environment::Environment;
use crate::plan::Plan;
use crate::results::pattern;

/// Hiding a shorter value wherever it stands would hide ordinary words.
pub(crate) const SHORTEST: usize = 6;
/// A shorter value is hidden only where it is a whole word.
const UNMISTAKABLE: usize = 12;

#[derive(Clone, Debug, Default)]
pub struct Secrets {
    /// Variables that are secret whatever they are called.
    declared: BTreeSet<String>,
    values: Option<Regex>,
}

impl Secrets {
    /// Those that `plans` set or pass as arguments, and those among the `inherited` variables.
    pub(crate) fn of<'a>(
        plans: impl IntoIterator<Item = &'a Plan>,
        inherited: &BTreeMap<String, String>,
    ) -> Self {
        let mut secrets = Self::default();
        let (mut tables, mut commands) = (vec![inherited], Vec::new());
        for plan in plans {
            secrets.declared.extend(plan.secrets.iter().cloned());
            let steps = plan.before.iter().map(|step| (&step.command, &step.env));
            for (command, variables) in steps.chain([(&plan.command, &plan.env)]) {
                tables.push(variables);
                commands.push(command);
            }
        }
        let variables = tables.into_iter().flatten().map(|(name, value)| (&**name, &**value));
        let words = commands.iter().flat_map(|command| command.iter().map(String::as_str));
        // A word may be a whole script, and a variable a list of options.
        let texts = words.clone().chain(variables.clone().map(|(_, value)| value));
        let settings =
            texts.flat_map(|text| setting().captures_iter(text)).map(|it| name_and_value(&it));
        let options = commands
            .iter()
            .flat_map(|command| command.windows(2))
            .filter(|pair| is_option(&pair[0], &pair[1]));
        let pairs = variables
            .chain(words.filter_map(|word| {
                // A script that starts with a setting is no setting.
                let is_setting = word.starts_with('-') || !word.contains(' ');
                word.split_once('=').filter(|(name, _)| is_setting && !name.contains(' '))
            }))
            .chain(settings)
            .chain(options.map(|pair| (&*pair[0], &*pair[1])));
        let values = pairs.filter(|(name, value)| secrets.is_secret(name, value));
        let values = values.flat_map(|(_, value)| value.lines()).map(str::trim);
        let mut values: Vec<&str> = values.filter(|value| value.len() >= SHORTEST).collect();
        // Of two that start alike, the longer must be tried first.
        values.sort_by_key(|value| (std::cmp::Reverse(value.len()), *value));
        values.dedup();
        let source = Vec::from_iter(values.iter().map(|value| spellings(value))).join("|");
        let values =
            (!values.is_empty()).then(|| RegexBuilder::new(&source).size_limit(1 << 30).build());
        // With values too many to search for, everything is hidden.
        secrets.values = values.map(|built| built.unwrap_or_else(|_| pattern!(r"\S+").clone()));
        secrets
    }

    /// For work without runs. `keys` name the variables that are secret whatever they are called.
    pub fn among(variables: &BTreeMap<String, String>, keys: &[String]) -> Self {
        let mut variables = variables.clone();
        let values = Environment::withhold_from(&mut variables, keys);
        Self::with_keys([], variables, &values)
    }

    pub(crate) fn with_keys<'a>(
        plans: impl IntoIterator<Item = &'a Plan>,
        mut variables: BTreeMap<String, String>,
        keys: &[String],
    ) -> Self {
        variables.extend(keys.iter().zip(0..).map(|(key, n)| (format!("{n}_KEY"), key.clone())));
        Self::of(plans, &variables)
    }

    pub(crate) fn is_secret(&self, name: &str, value: &str) -> bool {
        let telling = pattern!(
            r"(?i)(secret|token|passw(or)?d|passphrase|credential|api.?key|private.?key|access.?key|authorization)s?($|[^a-z])|(^|[^a-z])(key|pass|pat|auth|dsn|salt|cookie)$|.pwd$"
        );
        let is_folder = name == "OLDPWD";
        let is_reference = pattern!(r"(?i)[^a-z](file|path|dir|url|name|ttl|type)$").is_match(name);
        let is_switch = pattern!(r"(?i)^(true|false|yes|no|on|off|enabled|disabled|[01]?)$");
        self.declared.contains(name)
            || telling.is_match(name) && !is_reference && !is_folder && !is_switch.is_match(value)
    }

    /// Also hides a private key, what looks like a provider's token, and the password in a URL.
    /// No line is added or removed.
    pub fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        match self.values.as_ref().filter(|values| values.is_match(text)) {
            Some(values) => secrets::mask(&values.replace_all(text, MASK)).into_owned().into(),
            None => secrets::mask(text),
        }
    }

    pub(crate) fn mask_words(&self, words: &[String]) -> Vec<String> {
        let before = [""].into_iter().chain(words.iter().map(String::as_str));
        let mask = |(before, word): (&str, &String)| match is_option(before, word)
            && self.is_secret(before, word)
        {
            true => MASK.to_owned(),
            false => self.mask_settings(word),
        };
        before.zip(words).map(mask).collect()
    }

    /// Beside its name, even a short value is known for what it is.
    fn mask_settings(&self, text: &str) -> String {
        let mask = |found: &Captures| {
            let (name, value) = name_and_value(found);
            let whole = &found[0];
            let at = whole.rfind(value).filter(|_| self.is_secret(name, value));
            at.map_or(whole.to_owned(), |at| {
                format!("{}{MASK}{}", &whole[..at], &whole[at + value.len()..])
            })
        };
        setting().replace_all(&self.mask(text), mask).into_owned()
    }

    pub(crate) fn mask_variables(
        &self,
        variables: &BTreeMap<String, String>,
    ) -> BTreeMap<String, String> {
        let mask = |(name, value): (&String, &String)| {
            let shown =
                if self.is_secret(name, value) { MASK.into() } else { self.mask_settings(value) };
            (name.clone(), shown)
        };
        variables.iter().map(mask).collect()
    }
}

/// A pattern for `value`, also as test runners shorten it.
fn spellings(value: &str) -> String {
    // As a program prints it in a string literal or in JSON.
    let escaped = |letter: char| match letter {
        '\\' | '"' | '\'' | '/' => format!(r"\\*{}", regex::escape(&letter.to_string())),
        _ if letter.is_ascii() => regex::escape(&letter.to_string()),
        _ => format!(r"(?:{letter}|(?:\\+[uxU][0-9a-fA-F]{{2,8}})+)"),
    };
    let whole = String::from_iter(value.chars().map(escaped));
    if value.len() < UNMISTAKABLE {
        return format!(r"(?-u:\b{{start-half}}){whole}(?-u:\b{{end-half}})");
    }
    let start = regex::escape(&value[..value.ceil_char_boundary(SHORTEST)]);
    let end = regex::escape(&value[value.floor_char_boundary(value.len() - SHORTEST)..]);
    let (rest, cut) = (r#"[!#-&(-~]*"#, r"(?:\.\.\.|…|\[\d+ chars\])");
    format!("{whole}|{start}{rest}{cut}{rest}|{cut}{rest}{end}")
}

/// `NAME=value` or `--name value` within a text, where the name may be a secret's.
fn setting() -> &'static Regex {
    pattern!(
        r#"(?ix)(?:([\w.-]*(?:secret|token|pass|pwd|credential|key|auth|dsn|salt|cookie)[\w.-]*)=
            |(--[\w-]*(?:secret|token|pass|pwd|credential|key|auth)[\w-]*)\x20+)
        (?:"([^"]+)"|'([^']+)'|([^\s"'&;-][^\s"'&;]*))"#
    )
}

fn name_and_value<'t>(setting: &Captures<'t>) -> (&'t str, &'t str) {
    let mut parts = setting.iter().skip(1).flatten().map(|part| part.as_str());
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
}

fn is_option(name: &str, value: &str) -> bool {
    name.starts_with("--") && !name.contains(['=', ' ']) && !value.starts_with('-')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secret_values_are_hidden_and_ordinary_ones_are_not() {
        let variables = [
            ("API_TOKEN", "a.long+secret(value)"),
            ("DB_PASSWORD", "postgres"),
            ("PIN_SECRET", "123"),
            ("DATABASE_URL", "postgres://app:hunter2@db/shop"),
            ("TOKENIZER", "wordpiece"),
            ("TOKEN_FILE", "/run/token.txt"),
            ("USE_AUTH", "disabled"),
        ];
        let variables = variables.map(|(name, value)| (name.into(), value.into())).into();
        let secrets = Secrets::of([], &variables);
        let shown: Vec<String> = secrets.mask_variables(&variables).into_values().collect();
        let url = "***://app:***@db/shop";
        assert_eq!(shown, [MASK, url, MASK, MASK, "wordpiece", "/run/token.txt", "disabled"]);
        let line = "test_postgres: xa.long+secret(value)x postgres 123";
        assert_eq!(secrets.mask(line), "test_postgres: x***x *** 123");
        assert_eq!(secrets.mask("'a.long+s...t(value)' != '[9 chars]value)'"), "'***' != '***'");
    }

    #[test]
    fn a_private_key_is_masked_line_by_line_and_its_mere_name_is_not() {
        let (begin, end) = ("-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----");
        let (secrets, line) = (Secrets::default(), "MIIEow/B+".repeat(7));
        for gap in ["\n", r"\n"] {
            let key = [begin, &line, "AQ==", end].join(gap);
            assert_eq!(secrets.mask(&key), [begin, MASK, MASK, end].join(gap));
        }
        let code = format!("if text.startswith('{begin}'):\n    return parse_private(text)");
        assert_eq!(secrets.mask(&code), code);
    }

    #[test]
    fn escapes_and_headers_hide_nothing_from_the_mask() {
        let variables =
            [("PGPWD", r#"pa"ss\wörd"#), ("OLDPWD", "/home/someone"), ("PWD", "/home/other")];
        let secrets = Secrets::of([], &variables.map(|(a, b)| (a.into(), b.into())).into());
        let line = r#"{"p": "pa\"ss\\w\u00f6rd", "Authorization": "Bearer abc.def.ghi"} /home/someone /home/other"#;
        let shown = r#"{"p": "***", "Authorization": "Bearer ***"} /home/someone /home/other"#;
        assert_eq!(secrets.mask(line), shown);
        let plan = Plan::detected(
            "",
            crate::plan::Runner::Configured,
            "",
            &["sh", "-c", "MY_SECRET=hunter22 make test"],
        );
        let secrets = Secrets::of([&plan], &BTreeMap::new());
        assert_eq!(secrets.mask_words(&plan.command)[2], "MY_SECRET=*** make test");
    }

    #[test]
    fn a_command_shows_no_secret_however_deep() {
        let script = "A=1 API_TOKEN='long enough' run --password abc -Dx=\"-Ddb.password=z\"";
        let command = ["sh", "-c", script, "--token", "t", "-Dpassword=p", "--level", "3"];
        let plan = Plan::detected("", crate::plan::Runner::Configured, "", &command);
        let secrets = Secrets::of([&plan], &BTreeMap::new());
        let script = "A=1 API_TOKEN='***' run --password *** -Dx=\"-Ddb.password=***\"";
        let shown = ["sh", "-c", script, "--token", MASK, "-Dpassword=***", "--level", "3"];
        assert_eq!(secrets.mask_words(&plan.command), shown);
        assert_eq!(secrets.mask("got long enough"), "got ***");
        for (word, shown) in [
            ("jdbc:h2:x?user=app&password=hunter&ssl=1", "jdbc:h2:x?user=app&password=***&ssl=1"),
            ("Server=db;Password=hunter", "Server=db;Password=***"),
            ("A_TOKEN=\"c2VjcmV0=\" make", "A_TOKEN=\"***\" make"),
        ] {
            assert_eq!(secrets.mask_words(&[word.into()]), [shown]);
        }
    }
}
