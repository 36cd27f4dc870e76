//! What credentials look like in any text, and what only stands in for one.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

pub const MASK: &str = "***";

const PROVIDERS: [(&str, &str); 12] = [
    ("GitHub token", r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_[A-Za-z0-9_]{30,}"),
    ("GitLab token", r"glpat-[A-Za-z0-9_-]{20,}"),
    ("model provider's API key", r"sk-[A-Za-z0-9_-]{20,}"),
    ("Stripe key", r"[rs]k_(?:live|test)_[A-Za-z0-9]{16,}"),
    ("Slack token", r"xox[abprs]-[A-Za-z0-9-]{10,}"),
    ("cloud access key", r"(?:AKIA|ASIA)[A-Z0-9]{16}"),
    ("Google API key", r"AIza[A-Za-z0-9_-]{35}"),
    ("package registry token", r"npm_[A-Za-z0-9]{36}|pypi-[A-Za-z0-9_-]{50,}"),
    ("Hugging Face token", r"hf_[A-Za-z0-9]{30,}"),
    ("SendGrid key", r"SG\.[A-Za-z0-9_-]{20,}\.[A-Za-z0-9_-]{20,}"),
    ("Slack webhook", r"hooks\.slack\.com/services/T[A-Z0-9]+/B[A-Z0-9]+/[A-Za-z0-9]{20,}"),
    (SIGNED_TOKEN, r"eyJ[A-Za-z0-9_-]{10,}\.eyJ[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]{10,}"),
];
/// Each of its lines is a credential.
pub const PRIVATE_KEY: &str = "private key";
const SIGNED_TOKEN: &str = "signed web token";

macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new($source).expect("the pattern is valid"));
        &*PATTERN
    }};
}

pub struct Credential {
    /// Of the secret part, in bytes.
    pub place: Range<usize>,
    /// Completes "a …".
    pub kind: &'static str,
    /// Whether only its provider makes such values. Tests make up the other kinds.
    pub is_issued: bool,
}

fn tokens() -> &'static Regex {
    pattern!(&format!(r"(?-u:\b)(?:({}))", PROVIDERS.map(|it| it.1).join(")|(")))
}

fn private_keys() -> &'static Regex {
    pattern!(r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----)(.*?)(-----END|\z)")
}

fn settings() -> &'static Regex {
    pattern!(
        r#"(?mx)(?i-u:secret(?:[_-]?access)?(?:[_-]?key)?|passw(?:or)?d|passphrase|(?:api|access|auth|bearer|private|signing)[_-]?(?:key|token))
           ["']?\x20*(?::\x20*&?[A-Za-z]+\x20*=|:=|=>|[:=])\x20*
           (?:["']([!\#-&(-_a-~]{12,200})["']|([A-Za-z0-9+/_=-]{16,200})(?:\x20+\#.*|\x20*)\r?$)"#
    )
}

fn variables() -> &'static Regex {
    pattern!(r#"(?m)^[ \t]*(?:export +)?([A-Za-z_][\w.]*) *= *["']?([^\s"'][^\r\n"']*)"#)
}

fn is_env_file(path: &str) -> bool {
    pattern!(r"(^|/)\.env(rc|\.[\w.-]+)?$|\.env$").is_match(path)
        && !pattern!(r"\.(example|sample|template|dist)$").is_match(path)
}

/// Those that seem real, in no order.
pub fn credentials(path: &str, text: &str) -> Vec<Credential> {
    let mut found = Vec::new();
    for token in tokens().captures_iter(text) {
        let mut groups = token.iter().skip(1).zip(PROVIDERS);
        let Some((value, kind)) = groups.find_map(|(group, it)| Some((group?, it.0))) else {
            continue;
        };
        // `sk-` starts ordinary names too.
        let is_wordy = value.as_str().starts_with("sk-") && !is_random(&value.as_str()[3..]);
        if !is_placeholder(value.as_str()) && !is_wordy {
            let is_issued = kind != SIGNED_TOKEN && !value.as_str().contains("k_test_");
            found.push(Credential { place: value.range(), kind, is_issued });
        }
    }
    for key in private_keys().captures_iter(text) {
        let start = key.get(2).map_or(0, |body| body.start());
        let mut end = 0;
        let lines = pattern!("[A-Za-z0-9+/]{30,}").find_iter(&key[2]);
        let lines = lines.take_while(|it| it.start() - std::mem::replace(&mut end, it.end()) < 200);
        found.extend(lines.filter(|it| variety(it.as_str()) > 12).map(|line| Credential {
            place: start + line.start()..start + line.end(),
            kind: PRIVATE_KEY,
            is_issued: false,
        }));
    }
    for url in pattern!(r#"://([^\s/:@"']*):([^\s/@"']{6,})@([A-Za-z0-9.-]+)"#).captures_iter(text)
    {
        let is_nowhere =
            pattern!(r"(?i)^[^.]*$|^127\.|^0\.0\.0\.0$|example|\.(local|localhost|test|invalid)$");
        let is_word =
            pattern!(r"(?i)^(my|the|your|db)?[_-]?(pass|passwd|password|secret|token|pwd)\d{0,3}$");
        let Some(password) = url.get(2).filter(|it| !is_word.is_match(it.as_str())) else {
            continue;
        };
        if !is_placeholder(password.as_str()) && url[1] != url[2] && !is_nowhere.is_match(&url[3]) {
            found.push(Credential { place: password.range(), kind: "password", is_issued: false });
        }
    }
    let in_env_file = is_env_file(path).then(|| variables().captures_iter(text));
    let in_env_file = in_env_file.into_iter().flatten().filter_map(|it| real_variable(&it));
    for value in settings().captures_iter(text).filter_map(|it| real_value(&it)).chain(in_env_file)
    {
        let place = value.range();
        if !found.iter().any(|it| it.place.start < place.end && place.start < it.place.end) {
            found.push(Credential { place, kind: "secret", is_issued: false });
        }
    }
    found
}

/// Any value in an env file may be one.
pub fn mask_variables<'t>(path: &str, text: &'t str) -> Cow<'t, str> {
    if !is_env_file(path) {
        return text.into();
    }
    variables().replace_all(text, |found: &Captures| {
        format!("{}{MASK}", &found[0][..found[0].len() - found[2].len()])
    })
}

/// Hides whatever has a credential's form, real or not. No line is added or removed.
pub fn mask(text: &str) -> Cow<'_, str> {
    type Step = fn(&str) -> Cow<str>;
    let steps: [Step; 5] = [
        without_private_keys,
        |text| tokens().replace_all(text, MASK),
        |text| pattern!(r"(://[^\s/:@]*:)[^\s/@]+@").replace_all(text, "${1}***@"),
        |text| {
            pattern!(
                r#"(?i)(authorization["']?\s*[:=]\s*["']?(?:bearer|basic|token) +)[\w.~+/=-]{8,}"#
            )
            .replace_all(text, "${1}***")
        },
        |text| {
            settings().replace_all(text, |found: &Captures| match real_value(found) {
                Some(value) => found[0].replace(value.as_str(), MASK),
                None => found[0].to_owned(),
            })
        },
    ];
    steps.into_iter().fold(Cow::Borrowed(text), |text, step| match step(&text) {
        Cow::Owned(masked) => Cow::Owned(masked),
        Cow::Borrowed(_) => text,
    })
}

/// A key may stand in a string literal, or be cut short. Code may name only its first line.
fn without_private_keys(text: &str) -> Cow<'_, str> {
    private_keys().replace_all(text, |found: &Captures| {
        let body = match (pattern!("[A-Za-z0-9+/]{30}").is_match(&found[2]), found[3].is_empty()) {
            (false, _) => found[2].into(),
            (true, true) => pattern!("[A-Za-z0-9+/=]{30,}").replace_all(&found[2], MASK),
            (true, false) => {
                pattern!(r"(\\[nr])?[A-Za-z0-9+/=]{4,}").replace_all(&found[2], "${1}***")
            }
        };
        format!("{}{body}{}", &found[1], &found[3])
    })
}

fn real_value<'t>(setting: &Captures<'t>) -> Option<regex::Match<'t>> {
    let value = setting.get(1).or(setting.get(2))?;
    let is_reference = pattern!(r"://|^(arn|op|vault|pbkdf2\w*|sha\d+)[:$-]|^\.?/.*\.|^ENC")
        .is_match(value.as_str());
    (is_random(value.as_str()) && !is_placeholder(value.as_str()) && !is_reference).then_some(value)
}

/// People choose passwords that do not look random.
fn real_variable<'t>(variable: &Captures<'t>) -> Option<regex::Match<'t>> {
    let is_named = pattern!("(?i)(secret|token|pass(word|wd)?|(secret|api|access)_?key)$");
    let value = variable.get(2).filter(|_| is_named.is_match(&variable[1]))?;
    let text = value.as_str();
    let is_mixed =
        text.contains(|it: char| it.is_ascii_digit()) && text.contains(char::is_uppercase);
    let is_real =
        text.len() >= 10 && is_mixed && !text.contains([' ', '/']) && !is_placeholder(text);
    is_real.then_some(value)
}

fn is_placeholder(value: &str) -> bool {
    let marks = pattern!(
        r"(?i)example|x{4}|your|placeholder|dummy|fake|sample|redacted|change.?me|insecure|\*\*|\.\.\.|^\$|\$[{(]|\{\{|\{\w*\}|<[\w -]+>|%[sd(]"
    );
    marks.is_match(value) || variety(value) < (value.len() / 2).min(10)
}

/// Words and names keep to one kind of character for longer than random text does.
fn is_random(value: &str) -> bool {
    let kind = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let signs = Vec::from_iter(value.bytes().filter(u8::is_ascii_alphanumeric));
    let is_turn = |pair: &&[u8]| {
        kind(&pair[0]) != kind(&pair[1])
            && !(pair[0].is_ascii_uppercase() && pair[1].is_ascii_lowercase())
    };
    let turns = signs.windows(2).filter(is_turn).count();
    signs.iter().any(u8::is_ascii_digit) && turns * 4 >= signs.len() && turns >= 4
}

/// How many different characters it has.
fn variety(value: &str) -> usize {
    value.bytes().fold(0_u128, |seen, byte| seen | 1 << (byte & 127)).count_ones() as usize
}
