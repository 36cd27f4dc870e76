//! The high-risk zones that a change touches.

use std::collections::{BTreeMap, BTreeSet};

use afterpass_index::paths;
use afterpass_protocol::{AdditionKind, Category, Report, Zone};
use afterpass_syntax::Names;
use afterpass_workspace::{Change, GatePolicy};

const MIGRATIONS: &str = "migrations";
const PUBLIC_API: &str = "public-api";
const POLICY: &str = "policy";

/// A path is in a zone if it has one of its words.
const USUAL: [(&str, Names); 4] = [
    (
        "auth",
        Names(
            "auth authn authz authenticat* authoriz* authoris* login logins logon oauth* sso saml \
             oidc jwt password passwords permission permissions rbac acl credential credentials \
             crypto security",
        ),
    ),
    (
        "money",
        Names(
            "payment payments billing invoice invoices invoicing checkout refund refunds payout \
             payouts pricing money ledger wallet wallets tax taxes payroll",
        ),
    ),
    (MIGRATIONS, Names("migration migrations migrate alembic flyway liquibase")),
    (PUBLIC_API, Names("openapi swagger graphql graphqls thrift avsc wsdl")),
];
/// What decides how this change or a later one is checked.
const POLICY_NAMES: Names = Names(
    "afterpass.toml .afterpass .agentignore .gitattributes .gitlab-ci.yml .gitlab .circleci \
     .buildkite jenkinsfile azure-pipelines.yml bitbucket-pipelines.yml codeowners \
     .pre-commit-config.yaml .run runconfigurations",
);
const POLICY_PATHS: [&str; 4] =
    [".github/workflows/", ".github/actions/", ".vscode/tasks.json", ".vscode/launch.json"];

pub(super) fn touched(change: &Change, report: &Report, policy: &GatePolicy) -> Vec<Zone> {
    let mut zones: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    let names =
        BTreeSet::from_iter(USUAL.iter().map(|it| it.0).chain([POLICY]).chain(policy.zone_names()));
    for file in &change.files {
        let mut paths = file.old_path.iter().chain(&file.path);
        let own = |path: &String| {
            Vec::from_iter(names.iter().filter(|it| holds(it, path, policy)).copied())
        };
        for zone in paths.by_ref().flat_map(own) {
            zones.entry(zone).or_default().insert(file.name());
        }
    }
    let decisions = report.findings.iter().filter(|it| it.needs_decision() && !it.advice);
    let decisions = decisions.map(|it| {
        (if it.category == Category::Migration { MIGRATIONS } else { PUBLIC_API }, &it.file)
    });
    let is_usual = policy.is_in_zone(PUBLIC_API, "").is_none();
    let exposed = report
        .additions
        .iter()
        .filter(|it| is_usual && matches!(it.kind, AdditionKind::Route | AdditionKind::Schema));
    let loosened = report.loosened.iter().map(|it| (POLICY, &it.file));
    for (zone, file) in decisions.chain(exposed.map(|it| (PUBLIC_API, &it.file))).chain(loosened) {
        zones.entry(zone).or_default().insert(file);
    }
    let zone = |(name, files): (&str, BTreeSet<&str>)| Zone {
        name: name.into(),
        files: files.into_iter().map(Into::into).collect(),
    };
    zones.into_iter().map(zone).collect()
}

/// A team's zone replaces the usual one of its name, but it can only add to the policy's.
pub(super) fn holds(zone: &str, path: &str, policy: &GatePolicy) -> bool {
    let drawn = policy.is_in_zone(zone, path);
    if zone == POLICY {
        let path = path.to_lowercase();
        return drawn == Some(true)
            || path.split('/').any(|name| POLICY_NAMES.has(name))
            || POLICY_PATHS.iter().any(|part| path.contains(part));
    }
    drawn.unwrap_or_else(|| {
        let usual = USUAL.iter().find(|it| it.0 == zone);
        let is_named = usual.is_some_and(|(_, names)| words(path).iter().any(|it| names.has(it)));
        is_named && !paths::is_prose(path) || zone == PUBLIC_API && path.ends_with(".proto")
    })
}

/// In lower case. `JWTFilter` has two.
fn words(path: &str) -> Vec<String> {
    let (letters, mut words) = (Vec::from_iter(path.chars()), vec![String::new()]);
    for (at, letter) in letters.iter().enumerate() {
        let follows_small = at > 0 && !letters[at - 1].is_uppercase();
        let leads_small = letters.get(at + 1).is_some_and(|it| it.is_lowercase());
        if !letter.is_alphabetic() || letter.is_uppercase() && (follows_small || leads_small) {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphabetic()) {
            word.extend(letter.to_lowercase());
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zone_is_known_by_whole_words() {
        for (zone, path, is_in) in [
            ("auth", "src/auth/views.py", true),
            ("auth", "main/JWTFilter.java", true),
            ("auth", "web/useOAuth2.ts", true),
            ("auth", "pkg/user_authorization.go", true),
            ("auth", "blog/author.py", false),
            ("auth", "docs/auth.md", false),
            ("money", "shop/PaymentService.kt", true),
            ("money", "parser/syntax.rs", false),
            (PUBLIC_API, "api/shop.proto", true),
            (POLICY, ".github/workflows/ci.yml", true),
            (POLICY, ".afterpass/checklists/own.md", true),
            (POLICY, ".github/ISSUE_TEMPLATE/bug.md", false),
        ] {
            assert_eq!(holds(zone, path, &GatePolicy::default()), is_in, "{path}");
        }
    }
}
