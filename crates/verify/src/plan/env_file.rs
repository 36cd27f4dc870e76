//! Reads `.env` files. The crates for this take `${NAME}` from their own process.

use regex::Captures;

use crate::results::pattern;

/// Of all that `${NAME}` brings into one file, where each line could double the one before.
const LARGEST_EXPANSION_MIB: usize = 4;

type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

/// With `outer`, `${NAME}` is an earlier variable of the file, or else that one's. The error
/// quotes nothing, since the line may hold a secret.
pub(super) fn read(text: &str, outer: Option<Lookup>) -> Result<Vec<(String, String)>, String> {
    let entry = pattern!(
        r#"\A[ \t]*(?:(?:export[ \t]+)?([\w.-]+)[ \t]*=(?:[ \t]*"((?:\\[\s\S]|[^"\\])*)"|[ \t]*'([^']*)'|((?:[ \t]*[^\s"'].*?)??))|export[ \t]+\w+)?(?:[ \t]+#.*|[ \t]*)(?:\n|\z)|\A#.*\n?"#
    );
    let mut variables: Vec<(String, String)> = Vec::new();
    let (mut rest, mut room) = (text, Some(LARGEST_EXPANSION_MIB << 20));
    while !rest.is_empty() {
        let Some(found) = entry.captures(rest) else {
            let line = text[..text.len() - rest.len()].matches('\n').count() + 1;
            return Err(format!("its line {line} is not `NAME=value`"));
        };
        rest = &rest[found[0].len()..];
        let Some(name) = found.get(1) else { continue };
        let mut value = match (found.get(2), found.get(3).or(found.get(4))) {
            (Some(quoted), _) => unescape(quoted.as_str()),
            (_, Some(plain)) if found.get(3).is_some() => plain.as_str().to_owned(),
            (_, plain) => plain.map_or("", |it| it.as_str().trim()).to_owned(),
        };
        if let Some(outer) = outer.filter(|_| found.get(3).is_none()) {
            let fill = |found: &Captures| {
                if room.is_none() {
                    return String::new();
                }
                let earlier = variables.iter().rfind(|(name, _)| *name == found[1]);
                let known = earlier.map(|(_, value)| value.clone()).or_else(|| outer(&found[1]));
                let known =
                    known.unwrap_or_else(|| found.get(2).map_or("", |it| it.as_str()).into());
                room = room.and_then(|room| room.checked_sub(known.len()));
                known
            };
            value = pattern!(r"\$\{(\w+)(?::-([^}]*))?\}").replace_all(&value, fill).into_owned();
        }
        if room.is_none() {
            return Err(format!("its variables expand to more than {LARGEST_EXPANSION_MIB} MiB"));
        }
        variables.push((name.as_str().to_owned(), value));
    }
    Ok(variables)
}

fn unescape(text: &str) -> String {
    let meaning = |found: &Captures| found[1].replace('n', "\n").replace('r', "\r");
    pattern!(r#"\\([nr"\\])"#).replace_all(text, meaning).into_owned()
}

#[cfg(test)]
mod tests {
    use super::read;

    #[test]
    fn values_are_read_as_written() {
        let text = "# note\n\n  # more\nexport A = one two # why\nB=\"x\\n\\\"y\\\" # z\"\n\
                    C='$A\n${A}'\nD=\nE=a#b=c\nF=${A}/${HOME}/${NONE:-d}\nG= # none\nexport A";
        let values = |outer| read(text, outer).unwrap().into_iter().map(|(_, value)| value);
        let written = ["one two", "x\n\"y\" # z", "$A\n${A}", "", "a#b=c"];
        assert_eq!(values(None).take(5).collect::<Vec<_>>(), written);
        assert_eq!(values(None).nth(5).unwrap(), "${A}/${HOME}/${NONE:-d}");
        let home = |name: &str| (name == "HOME").then(|| "home".to_owned());
        let expanded: Vec<_> = values(Some(&home)).skip(2).collect();
        assert_eq!(expanded, ["$A\n${A}", "", "a#b=c", "one two/home/d", ""]);
    }

    #[test]
    fn expansion_is_bounded() {
        let text = format!("A=a\n{}", "A=${A}${A}\n".repeat(40));
        let error = read(&text, Some(&|_| None)).unwrap_err();
        assert_eq!(error, "its variables expand to more than 4 MiB");
    }

    #[test]
    fn a_broken_line_is_named_and_not_quoted() {
        for text in ["A=1\nhunter2\n", "A=1\nB=\"hunter2\nC=1"] {
            assert_eq!(read(text, None).unwrap_err(), "its line 2 is not `NAME=value`");
        }
    }
}
