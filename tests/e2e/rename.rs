//! `rename`. Each case in `renames/` is a title after `==`, commands, and files after `//-`.
//!
//! `TARGET NEW` must change exactly what stands in `«»`: to the new name, or to what follows a `|`.
//! `TARGET NEW => REASON FILE:LINE` must be refused for that reason at that place.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::sandbox::{Output, Sandbox, each};

struct File {
    path: String,
    new_path: String,
    marked: String,
}

impl File {
    /// Before the rename without `new`.
    fn text(&self, new: Option<&str>) -> String {
        let parts = self.marked.split(['«', '»']).enumerate().map(|(number, part)| {
            let (before, after) = part.split_once('|').map_or((part, new), |it| (it.0, Some(it.1)));
            if number % 2 == 0 { part } else { new.and(after).unwrap_or(before) }
        });
        parts.collect()
    }
}

fn faults_in(case: &str) -> Vec<String> {
    let mut parts = case.split("//- ");
    let (title, commands) = parts.next().unwrap().split_once('\n').unwrap();
    let files = Vec::from_iter(parts.map(|file| {
        let (paths, marked) = file.split_once('\n').unwrap();
        let (path, new_path) = paths.split_once(" -> ").unwrap_or((paths, paths));
        File { path: path.into(), new_path: new_path.into(), marked: marked.into() }
    }));
    let sandbox = Sandbox::new(&[]);
    files.iter().for_each(|file| sandbox.write(&file.path, file.text(None)));
    sandbox.commit();

    let faults = commands.lines().filter_map(|command| {
        let (arguments, refusal) = command.split_once(" => ").unwrap_or((command, ""));
        let output = sandbox.run(&format!("rename {arguments} --no-daemon --format json"));
        let fault = match refusal.is_empty() {
            true => wrong_text(&sandbox, &files, arguments.split(' ').next_back()),
            false => wrong_refusal(&sandbox, &output, refusal),
        };
        sandbox.git(&["reset", "--hard", "--quiet"]);
        Some(format!("{title}: {command}\n{}{}", output.stderr, fault?))
    });
    faults.collect()
}

fn wrong_text(sandbox: &Sandbox, files: &[File], new: Option<&str>) -> Option<String> {
    files.iter().find_map(|file| {
        let actual = fs::read_to_string(sandbox.path(&file.new_path)).unwrap_or_default();
        let is_left = file.path != file.new_path && sandbox.path(&file.path).exists();
        let expected = file.text(new);
        let differing = actual.lines().zip(expected.lines()).find(|(is, should)| is != should);
        (actual != expected || is_left).then(|| format!("{}: {differing:?}", file.new_path))
    })
}

fn wrong_refusal(sandbox: &Sandbox, output: &Output, expected: &str) -> Option<String> {
    let error = &output.json()["error"];
    let mut refusals = error["refusals"].as_array().into_iter().flatten();
    let is_given = refusals.any(|it| {
        let [reason, file] = ["reason", "file"].map(|key| it[key].as_str().unwrap());
        format!("{reason} {file}:{}", it["line"]) == expected
    });
    let is_untouched = sandbox.git(&["status", "--porcelain"]).is_empty();
    (!is_given || !is_untouched || output.code != 2).then(|| "not refused like that".to_owned())
}

fn run_cases(cases: &str) {
    let faults = Vec::from_iter(cases[3..].split("\n== ").flat_map(faults_in));
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n\n"));
}

macro_rules! languages {
    ($($language:ident)*) => {$(
        #[test]
        fn $language() {
            run_cases(include_str!(concat!("renames/", stringify!($language), ".txt")));
        }
    )*};
}

languages!(go java javascript kotlin python rust typescript);

const LIBRARY: &str = "def total(items):\n    return sum(items)  # the total\n";
const SCRIPT: &str = "from shop import total\n\nprint('total:', total([1]), 'in total')\n";

fn shop() -> Sandbox {
    Sandbox::new(&[("shop.py", LIBRARY), ("main.py", SCRIPT), ("README.md", "Call `total`.\n")])
}

#[test]
fn a_dry_run_shows_the_patch_that_a_real_one_writes() {
    let shop = shop();
    let before = shop.everything();
    assert_screen!("rename_dry_run", shop.run("rename total amount --dry-run").exits(0).stdout);
    let planned = shop.json("rename total amount --dry-run", 0);
    assert_eq!(shop.everything(), before);

    assert_screen!("rename", shop.run("rename total amount").exits(0).stdout);
    fs::write(shop.outside("patch"), planned["patch"].as_str().unwrap()).unwrap();
    shop.git(&["apply", "--reverse", shop.outside("patch").to_str().unwrap()]);
    assert_eq!(shop.git(&["status", "--porcelain"]), "");
}

#[test]
fn text_that_keeps_the_old_name_is_listed_where_it_now_is() {
    let shop = shop();
    shop.write("main.py", "from shop import total\n\nprint(total([1]), 'in total')\n");
    let renamed = shop.json("rename total grand_total", 0);
    assert_eq!(each(&renamed["mentions"], "file"), ["README.md", "main.py", "shop.py"]);
    let mention = &renamed["mentions"][0];
    assert_eq!(mention["text"], "print(grand_total([1]), 'in total')");
    assert_eq!((&mention["line"], &mention["column"]), (&3.into(), &29.into()));
}

#[test]
fn no_other_byte_and_no_mode_changes() {
    let shop = shop();
    let files = |name: &str| {
        let marked = format!("\u{feff}# é\r\nfrom shop import {name}\r\nprint('😀', {name}([]))");
        let legacy = [b"from shop import *\nprint('\xe9\xff', ", name.as_bytes(), b")\n"].concat();
        [("main.py", marked.into_bytes()), ("legacy.py", legacy)]
    };
    files("total").iter().for_each(|(path, bytes)| shop.write(path, bytes));
    fs::set_permissions(shop.path("main.py"), fs::Permissions::from_mode(0o750)).unwrap();

    shop.run("rename total 合計").refuses("encoding lacks");
    assert_eq!(shop.read("shop.py"), LIBRARY);
    shop.run("rename total amount").exits(0);
    for (path, bytes) in files("amount") {
        assert_eq!(fs::read(shop.path(path)).unwrap(), bytes, "{path}");
    }
    assert_eq!(fs::metadata(shop.path("main.py")).unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn a_moved_file_keeps_its_mode_and_line_ends() {
    let sandbox = Sandbox::new(&[("Tool.java", "public class Tool {\r\n}\r\n")]);
    fs::set_permissions(sandbox.path("Tool.java"), fs::Permissions::from_mode(0o700)).unwrap();
    sandbox.run("rename Tool Gadget").exits(0).prints("Tool.java -> Gadget.java");
    assert_eq!(sandbox.read("Gadget.java"), "public class Gadget {\r\n}\r\n");
    let mode = fs::metadata(sandbox.path("Gadget.java")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o700);
}

#[test]
fn a_refusal_says_why_and_where() {
    let shop = shop();
    assert_screen!("rename_refused", shop.run("rename total print").exits(2).stderr);
}
