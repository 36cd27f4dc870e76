//! A unified diff, as files of numbered lines.

pub struct File<'a> {
    pub path: String,
    /// Such as "new" or "binary".
    pub remarks: Vec<&'static str>,
    pub lines: Vec<Line<'a>>,
}

pub struct Line<'a> {
    /// `+`, `-`, a space, or `@` for the start of a hunk.
    pub sign: char,
    pub old: Option<u32>,
    pub new: Option<u32>,
    pub text: &'a str,
}

pub fn files(diff: &str) -> Vec<File<'_>> {
    let mut files: Vec<File> = Vec::new();
    let mut next: Option<[u32; 2]> = None;
    for line in diff.lines() {
        if let Some(names) = line.strip_prefix("diff --git ") {
            files.push(File { path: path(names), remarks: Vec::new(), lines: Vec::new() });
            next = None;
            continue;
        }
        let Some(file) = files.last_mut() else { continue };
        let (sign, text) = (line.chars().next().unwrap_or(' '), line.get(1..).unwrap_or_default());
        if sign == '@' {
            let start = |side: &str| side.get(1..)?.split(',').next()?.parse().ok();
            let mut sides = line.split(' ').skip(1).map(start);
            next = sides.next().flatten().zip(sides.next().flatten()).map(Into::into);
            file.lines.push(Line { sign, old: None, new: None, text: line });
        } else if let (Some([old, new]), '+' | '-' | ' ') = (&mut next, sign) {
            let take = |number: &mut u32| std::mem::replace(number, number.saturating_add(1));
            let (old, new) = ((sign != '+').then(|| take(old)), (sign != '-').then(|| take(new)));
            file.lines.push(Line { sign, old, new, text });
        } else {
            let remarks = [
                ("new file ", "new"),
                ("deleted file ", "deleted"),
                ("new mode ", "mode changed"),
                ("GIT binary patch", "not text"),
            ];
            file.remarks.extend(remarks.iter().find(|it| line.starts_with(it.0)).map(|it| it.1));
        }
    }
    files
}

/// From `a/PATH b/PATH`, where both are the same path and may be quoted.
fn path(names: &str) -> String {
    let name = names.get(names.len() / 2 + 1..).unwrap_or(names);
    let Some(quoted) = name.strip_prefix("\"b/").and_then(|name| name.strip_suffix('"')) else {
        return name.strip_prefix("b/").unwrap_or(name).to_owned();
    };
    let (mut bytes, mut path) = (quoted.bytes(), Vec::new());
    while let Some(byte) = bytes.next() {
        path.push(match (byte == b'\\').then(|| bytes.next()).flatten() {
            Some(b't') => b'\t',
            Some(b'n') => b'\n',
            Some(first @ b'0'..=b'3') => {
                let digits = [first].into_iter().chain(bytes.by_ref().take(2));
                digits.fold(0, |value, digit| value << 3 | digit & 7)
            }
            other => other.unwrap_or(byte),
        });
    }
    String::from_utf8_lossy(&path).into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn lines_are_numbered_whatever_they_look_like() {
        let diff = "diff --git a/a b/c b/a b/c\n--- a/a b/c\t\n+++ b/a b/c\t\n@@ -3,2 +7 @@\n--- x\n é\r\n\
            \\ No newline at end of file\n\
            diff --git \"a/\\t\\303\\251\\\"\" \"b/\\t\\303\\251\\\"\"\nnew file mode 100644\nGIT binary patch\n";
        let [text, binary] = &super::files(diff)[..] else { panic!() };
        let lines = Vec::from_iter(text.lines[1..].iter().map(|it| (it.old, it.new, it.text)));
        assert_eq!(lines, [(Some(3), None, "-- x"), (Some(4), Some(7), "é")]);
        assert_eq!((&*text.path, &*binary.path), ("a b/c", "\té\""));
        assert_eq!(binary.remarks, ["new", "not text"]);
    }
}
