//! A throwaway clone with a messy change in ten of its larger files.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use crate::{Result, succeed};

const CHANGED_FILES: usize = 10;

pub struct Language {
    extension: &'static str,
    /// As jscpd calls it.
    pub format: &'static str,
    /// Goes at the end of a file, with a number for `{n}`.
    mess: &'static str,
    /// A line that can follow it, and is a finding.
    pub unused: &'static str,
}

static LANGUAGES: [Language; 2] = [
    Language {
        extension: ".py",
        format: "python",
        mess: "

def _tidy_{n}(items, limit):
    import shlex
    print(\"DEBUG\", items)
    try:
        kept = [item.strip() for item in items if item]
        kept.sort(key=len)
    except Exception:
        pass
    return kept[:limit + {n}]
",
        unused: "def _typed_{n}(): ...\n",
    },
    Language {
        extension: ".java",
        format: "java",
        mess: "
class Tidy{n} {
	java.util.List<String> tidy(java.util.List<String> items, int limit) {
		int spare = {n};
		System.out.println(\"DEBUG \" + items);
		try {
			items.removeIf(item -> item.isBlank() || item.length() > limit);
			items.sort(String::compareTo);
		}
		catch (Exception ex) {
		}
		return items.subList(0, limit);
	}
}
",
        unused: "class Typed{n} {}\n",
    },
];

pub struct Checkout {
    folder: TempDir,
    binary: PathBuf,
    pub language: &'static Language,
    pub files: usize,
    pub lines: usize,
    pub changed: Vec<PathBuf>,
}

impl Checkout {
    pub fn of(repository: &Path, binary: &Path) -> Result<Self> {
        let folder = TempDir::new()?;
        let root = folder.path().canonicalize()?.join("checkout");
        succeed(Command::new("git").args(["clone", "--quiet"]).arg(repository).arg(&root))?;
        let listing =
            Command::new("git").args(["ls-files", "-z"]).current_dir(&root).output()?.stdout;
        let listing = String::from_utf8_lossy(&listing);
        let paths_in = |language: &'static Language| {
            listing.split('\0').filter(|it| it.ends_with(language.extension))
        };
        let language =
            LANGUAGES.iter().max_by_key(|it| paths_in(it).count()).ok_or("no language")?;

        let line_count = |path| {
            fs::read(root.join(path)).unwrap_or_default().iter().filter(|&&it| it == b'\n').count()
        };
        let mut sized: Vec<(usize, &str)> =
            paths_in(language).map(|path| (line_count(path), path)).collect();
        let (files, lines) = (sized.len(), sized.iter().map(|it| it.0).sum());
        sized.retain(|(_, path)| !path.contains("test"));
        sized.sort_unstable();
        if sized.len() < 100 {
            return Err(
                "the benchmark needs a repository with 100 or more Python or Java files".into()
            );
        }
        // The 90th to the 99th percentile by length: real work lands in large files.
        let chosen = (100 - CHANGED_FILES..100)
            .map(|percent| root.join(sized[sized.len() * percent / 100].1));
        let changed: Vec<PathBuf> = chosen.collect();
        for (number, path) in changed.iter().enumerate() {
            fs::write(
                path,
                fs::read_to_string(path)? + &language.mess.replace("{n}", &number.to_string()),
            )?;
        }
        let checkout = Self { folder, binary: binary.to_owned(), language, files, lines, changed };
        // Git reads files that are as young as its index, until a later status rewrites that.
        std::thread::sleep(Duration::from_millis(1100));
        checkout.command("git").arg("status").output()?;
        Ok(checkout)
    }

    pub fn root(&self) -> PathBuf {
        self.folder.path().canonicalize().unwrap_or_default().join("checkout")
    }

    pub fn home(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root());
        command
    }

    pub fn afterpass(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(&self.binary);
        command
            .args(arguments)
            .env("AFTERPASS_HOME", self.home())
            .env("AFTERPASS_LANGUAGE_SERVERS", "")
            .env_remove("AFTERPASS_NO_DAEMON");
        command
    }
}
