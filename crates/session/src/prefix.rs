//! Ids may be shortened to any prefix that is unique.

use afterpass_protocol::{Error, ErrorKind, Result};

/// The first item whose id starts with `prefix`, unless another id does too.
pub fn find<T>(
    items: impl IntoIterator<Item = T>,
    prefix: &str,
    id: impl Fn(&T) -> &str,
) -> Result<Option<T>> {
    // An empty id is usually an unset shell variable, and must not select anything.
    let matches = |item: &T| !prefix.is_empty() && id(item).starts_with(prefix);
    let mut found: Vec<T> = items.into_iter().filter(matches).collect();
    if let Some(exact) = found.iter().position(|item| id(item) == prefix) {
        return Ok(Some(found.swap_remove(exact)));
    }
    let mut ids: Vec<&str> = found.iter().map(&id).collect();
    ids.sort_unstable();
    ids.dedup();
    if ids.len() > 1 {
        let cause = format!("`{prefix}` is the start of several ids: {}", ids.join(", "));
        return Err(Error::new(ErrorKind::Usage, cause, "Give more of the id."));
    }
    Ok(found.into_iter().next())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_unique_prefix_selects() {
        let find = |prefix| super::find(["ab12", "ab34", "ab34", "ab120"], prefix, |id| id);
        assert_eq!(find("ab3"), Ok(Some("ab34")));
        assert_eq!(find("ab12"), Ok(Some("ab12")));
        assert_eq!(find("c"), Ok(None));
        assert_eq!(find(""), Ok(None));
        assert!(find("ab").unwrap_err().cause.ends_with("ab12, ab120, ab34"));
    }
}
