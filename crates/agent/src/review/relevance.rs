//! Tells remarks on style, praise and retelling from claims that something goes wrong.

use std::sync::LazyLock;

use afterpass_protocol::DropReason;
use regex::Regex;

const STYLE_KINDS: &str = "style code-style naming formatting readability documentation docs \
    comment comments typo cosmetic nit nitpick";
const EMPTY_KINDS: &str = "praise positive summary none info";

static SIGNS: LazyLock<Option<[Regex; 4]>> = LazyLock::new(|| {
    let style = r"\b((cod(e|ing)|of|for) style|style (guide|issue|problem|violation)|stylistic\w*|readability|(more|less) readable|legib\w+|idiomatic|pythonic|cosmetic|nit(pick)?|pep ?8|(snake|camel|pascal|kebab)[ _-]?case|naming|(poorly|badly) named|descriptive|(clearer|better|meaningful|unclear|vague) (\w+ )?names?|name\b.{0,30}\b(unclear|vague|confusing|too (short|long|generic))|(be|consider|should) renam\w+|docstrings?|javadoc|type (hint|annotation)s?|(missing|lacks an?|needs an?|add an?) (\w+ )?comments?|typo in (a |the )?comment|(trailing|extra|inconsistent) (white ?)?space|blank lines?|line (is too long|length)|(use|prefer) (single|double) quotes|inconsistent (formatting|indentation)|more (concise|elegant)|cleaner)\b";
    let harm = r"\b(crash\w*|panic\w*|fail\w*|rais\w+|throw\w*|break\w*|broken|wrong\w*|incorrect\w*|leak\w*|los[et]\w*|corrupt\w*|inject\w*|attack\w*|allow\w*|expos\w+|unescap\w+|xss|bypass\w*|overflow\w*|deadlock\w*|race|hang\w*|exception|errors?|ignor\w+|never|no longer|instead of returning|cannot|skip\w*|drop\w*|reject\w*|(is|are|does|do) not (found|match\w*|read))\b";
    let praise = r"^\W*(good|nice|great|excellent|lgtm|well done)\b|\blooks? (good|fine|correct|great)\b|\b(no|without) (\w+ )?(issues?|problems?|concerns?)\b|\bwell[- ](written|done|structured|tested)\b|^(the|this) \w+( \w+)? (correctly|properly|is correct|is fine)\b|^(this|the) (change|diff|patch|commit|pr|pull request) (adds|introduces|updates|refactors|renames|implements|improves) (a |an |the )?(new )?(\w+ )?(function|method|class|helper|tests?|support|feature|option)\b";
    let turn = r"\b(but|however|although|though|yet|except|which|that|so|when|if|unless|while|only|not|without|nothing)\b";
    let [a, b, c, d] = [style, harm, praise, turn].map(|it| Regex::new(&format!("(?i){it}")).ok());
    Some([a?, b?, c?, d?])
});

pub(super) fn is_style(category: &str) -> bool {
    STYLE_KINDS.split_whitespace().any(|kind| kind == category)
}

/// `kinds` are the category and the severity that it was given. Wording alone drops no claim that
/// names harm, is critical or is about security.
pub(super) fn objection(claim: &str, kinds: [&str; 2]) -> Option<(DropReason, String)> {
    let is_among = |words: &str| words.split_whitespace().any(|word| kinds.contains(&word));
    let [style, harm, praise, turn] = SIGNS.as_ref()?;
    // What is quoted is code, whose names say nothing about the claim.
    let words = String::from_iter(claim.split('`').step_by(2));
    let is_harmless = !harm.is_match(&words);
    let is_grave = is_among("security critical");
    if is_grave && !(is_harmless && (is_among(STYLE_KINDS) || is_among(EMPTY_KINDS))) {
        None
    } else if is_among(STYLE_KINDS) || style.is_match(&words) && is_harmless {
        Some((DropReason::Style, "It is about style.".to_owned()))
    } else if is_among(EMPTY_KINDS)
        || praise.is_match(&words) && is_harmless && !turn.is_match(&words)
    {
        Some((DropReason::NoProblem, "It names no problem.".to_owned()))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_names_no_harm_is_dropped() {
        let (style, empty) = (Some(DropReason::Style), Some(DropReason::NoProblem));
        for (claim, reason) in [
            ("The variable name `x` is unclear.", style),
            ("Consider renaming `failures` for readability.", style),
            ("`total` lacks a docstring.", style),
            ("Use snake_case here.", style),
            ("Looks good to me.", empty),
            ("Nice use of a generator.", empty),
            ("This change adds a helper function for totals.", empty),
            ("The key is camelCase here and snake_case in the reader, so the lookup fails.", None),
            ("`style` is None for plain cells.", None),
            ("The function correctly sums prices, but counts the last one twice.", None),
            ("This change adds a function that divides by zero.", None),
            ("The rename leaves a caller behind.", None),
            ("Single quotes in the name allow SQL injection.", None),
            ("The key file becomes world-readable.", None),
            ("A name with double quotes ends the style attribute.", None),
        ] {
            assert_eq!(objection(claim, ["logic", "high"]).map(|it| it.0), reason, "{claim}");
        }
        let harmless = "The naming of the cookie is descriptive.";
        assert!(objection(harmless, ["security", "high"]).is_none());
        assert!(objection(harmless, ["style", "critical"]).is_some());
        assert!(objection("Every order is lost.", ["style", "critical"]).is_none());
    }
}
