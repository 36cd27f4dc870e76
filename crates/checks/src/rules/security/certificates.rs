use std::sync::LazyLock;

use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Names, Span, TokenClass};
use regex::Regex;

use crate::phrases::{excerpt, has_part};
use crate::problem::Problem;
use crate::rules::{Detector, Rule, Source};

pub static RULE: Rule = Rule {
    name: "unchecked-certificate",
    category: Category::Security,
    severity: Severity::High,
    summary: "The check of a server's certificate or name is switched off.",
    explanation: "\
Anyone on the network can then read and change the connection.

Not reported: tests. It is `low` under an option or in a function that says what it does, such as \
`insecure`.",
    detector: Detector::File(detect),
};

/// A file that has none of these is not searched.
const WORDS: [&str; 9] = [
    "erif",
    "nauthorized",
    "UNAUTHORIZED",
    "CERT_NONE",
    "check_hostname",
    "danger_accept",
    "Trust",
    "strictSSL",
    "VERIFIER",
];

static SWITCHES: LazyLock<Regex> = LazyLock::new(|| {
    let switches = [
        r"[(,.]\s*(?<verify>verify(?:_ssl|_certs)?\s*=\s*False)",
        r"check_hostname\s*=\s*False|[=(,]\s*(?:ssl\.)?CERT_NONE|_create_unverified_context",
        r#"(?:rejectUnauthorized|strictSSL)["']?\s*[:=]\s*false|NODE_TLS_REJECT_UNAUTHORIZED["'\]]*\s*=\s*["']?0"#,
        r"InsecureSkipVerify\s*[:=]\s*true|danger_accept_invalid_\w+\(\s*true|SslVerifyMode::NONE",
        r"NoopHostnameVerifier|ALLOW_ALL_HOSTNAME_VERIFIER|TrustAllStrategy|InsecureTrustManagerFactory",
        r"[hH]ostnameVerifier\s*[({]\s*\(?[\w\s,]*\)?\s*->\s*true",
        r"verify\([^()]*SSLSession[^()]*\)[^{=;]*(?:\{\s*return|=)\s*true",
        r"checkServerTrusted\s*\([^()]*\)[^{};=]*(?:\{(?:\s|//[^\n]*)*\}|=\s*Unit)",
    ];
    Regex::new(&switches.join("|")).expect("the pattern is valid")
});

fn detect(source: &Source<'_>) -> Vec<Problem> {
    let (document, text) = (source.document, source.document.text.as_str());
    if document.is_test || !WORDS.iter().any(|it| text.contains(it)) {
        return Vec::new();
    }
    let problem = |found: regex::Captures<'_>| {
        let whole = found.name("verify").or(found.get(0))?;
        let span = Span::new(
            whole.end() - whole.as_str().trim_start_matches(['=', '(', ',', ' ']).len(),
            whole.end(),
        );
        // Comments and imports have no tokens.
        let first = source
            .facts
            .tokens
            .get(source.facts.tokens.partition_point(|it| it.span.end <= span.start))?;
        let is_code = first.span.start <= span.start
            && (first.class != TokenClass::Text || first.span.start + 1 == span.start);
        let line = document.line_of(span);
        let is_other =
            source.facts.enclosing_function(span).is_some_and(|it| it.signature.contains(span))
                || ["jwt", "decode("].iter().any(|it| document.text.line(line).contains(it));
        let talks = || {
            ["requests", "http", "urllib", "boto", "ssl", "ession", "lient"]
                .iter()
                .any(|it| text.contains(it))
        };
        if !is_code
            || is_other
            || found.name("verify").is_some() && !talks()
            || document.is_test_code(span)
            || source.is_waived(span)
        {
            return None;
        }
        let above =
            (line.saturating_sub(4).max(1)..line).map(|it| document.text.line(it).trim_start());
        let is_chosen =
            above.filter(|it| it.starts_with("if")).chain([source.function_name(span)]).any(|it| {
                has_part(
                    it,
                    Names("insecure unsafe skip* unverified noverify disable* ignore* verify"),
                )
            });
        let problem = source.problem(span).weakness(295).says(
            format!("`{}` accepts any certificate.", excerpt(source.text(span))),
            "Whoever is on the network can then pose as the server (CWE-295).",
            "Leave the check on, and trust the server's own authority if it has a private one.",
        );
        Some(problem.rated(if is_chosen { Severity::Low } else { Severity::High }))
    };
    SWITCHES.captures_iter(text).filter_map(problem).collect()
}
