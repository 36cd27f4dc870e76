//! A throwaway repository with a state folder of its own, and a messy change in it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fmt, fs};

use serde_json::Value;
use tempfile::TempDir;

use super::measure::{Sample, sample};
use crate::{Result, existing, succeed};

pub const USUAL_CHANGE: usize = 10;

pub struct Language {
    extension: &'static str,
    /// As jscpd calls it.
    pub format: &'static str,
    comment: &'static str,
    /// Goes at the end of a file, with a number for `{n}`.
    mess: &'static str,
    /// A line that can follow it, and is a finding.
    pub unused: &'static str,
}

static LANGUAGES: [Language; 2] = [
    Language {
        extension: ".py",
        format: "python",
        comment: "#",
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
        comment: "//",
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
    /// The files of that language with their numbers of lines, shortest first.
    sources: Vec<(usize, String)>,
    pub changed: Vec<PathBuf>,
}

impl Checkout {
    /// An empty repository, for Python.
    pub fn new(binary: &Path) -> Result<Self> {
        let (folder, binary, language) = (TempDir::new()?, binary.to_owned(), &LANGUAGES[0]);
        let checkout = Self { folder, binary, language, sources: Vec::new(), changed: Vec::new() };
        succeed(Command::new("git").args(["init", "--quiet"]).arg(checkout.root()))?;
        Ok(checkout)
    }

    /// Holds the sources `times` times. Each further copy has a folder of its own, and a comment
    /// in every file, since equal files would be parsed once.
    pub fn of(repository: &Path, binary: &Path, times: usize) -> Result<Self> {
        let mut checkout = Self::new(binary)?;
        let (root, origin) = (checkout.root(), existing(repository)?);
        succeed(checkout.command("git").args(["fetch", "--quiet", "--depth=1"]).arg(origin))?;
        checkout.git(&["reset", "--quiet", "--hard", "FETCH_HEAD"])?;
        let listing = checkout.command("git").args(["ls-files", "-z"]).output()?.stdout;
        let listing = String::from_utf8_lossy(&listing);
        let paths_in = |language: &'static Language| {
            listing.split('\0').filter(|it| it.ends_with(language.extension))
        };
        let language =
            LANGUAGES.iter().max_by_key(|it| paths_in(it).count()).ok_or("no language")?;
        for path in paths_in(language) {
            let bytes = fs::read(root.join(path)).unwrap_or_default();
            let lines = bytes.iter().filter(|&&it| it == b'\n').count();
            checkout.sources.push((lines, path.to_owned()));
            for copy in 1..times {
                let mark = format!("\n{} Copy {copy}\n", language.comment);
                let path = format!("copy{copy}/{path}");
                checkout.write(&path, [&bytes, mark.as_bytes()].concat())?;
                checkout.sources.push((lines, path));
            }
        }
        checkout.language = language;
        checkout.sources.sort_unstable();
        checkout.commit()?;
        Ok(checkout)
    }

    /// Makes the change a messy function at the end of `count` production files. They are spread
    /// over the longest tenth, or more if need be: real work lands in large files.
    pub fn spoil(&mut self, count: usize) -> Result {
        self.git(&["checkout", "--quiet", "."])?;
        let sources = Vec::from_iter(self.sources.iter().filter(|it| !it.1.contains("test")));
        if sources.len() < count.max(100) {
            return Err(format!("it needs {} Python or Java files", count.max(100)).into());
        }
        let longest = &sources[sources.len() - (sources.len() / 10).max(count)..];
        let chosen = (0..count).map(|it| self.root().join(&longest[longest.len() * it / count].1));
        self.changed = chosen.collect();
        for (number, path) in self.changed.iter().enumerate() {
            let mess = self.language.mess.replace("{n}", &number.to_string());
            fs::write(path, fs::read_to_string(path)? + &mess)?;
        }
        // Git reads files that are as young as its index, until a later status rewrites that.
        std::thread::sleep(Duration::from_millis(1100));
        self.command("git").arg("status").output()?;
        Ok(())
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> Result {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        Ok(fs::write(path, content)?)
    }

    pub fn commit(&self) -> Result {
        self.git(&["add", "--all"])?;
        let author = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"];
        let commit = ["-c", "gc.auto=0", "commit", "--quiet", "--allow-empty", "--message=Base"];
        self.git(&[&author[..], &commit].concat())
    }

    /// Deletes all that Afterpass has stored.
    pub fn forget(&self) -> Result {
        if self.home().exists() {
            fs::remove_dir_all(self.home())?;
        }
        Ok(())
    }

    /// Without a daemon or stored facts.
    pub fn cold(&self, arguments: &[&str]) -> Result<Sample> {
        let once = |_| {
            self.forget()?;
            sample(self.afterpass(arguments).arg("--no-daemon"))
        };
        Ok(Sample::typical(&(0..3).map(once).collect::<Result<Vec<_>>>()?))
    }

    /// Its process id.
    pub fn daemon(&self) -> Result<u64> {
        let status = self.afterpass(&["daemon", "status", "--format", "json"]).output()?;
        let status: Value = serde_json::from_slice(&status.stdout)?;
        Ok(status["pid"].as_u64().ok_or("no daemon is running")?)
    }

    fn git(&self, arguments: &[&str]) -> Result {
        succeed(self.command("git").args(arguments))
    }

    pub fn root(&self) -> PathBuf {
        self.folder.path().canonicalize().unwrap_or_default().join("checkout")
    }

    fn home(&self) -> PathBuf {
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

impl fmt::Display for Checkout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: usize = self.sources.iter().map(|it| it.0).sum();
        let (language, files) = (self.language.format, self.sources.len());
        write!(formatter, "{lines} lines of {language} in {files} files")
    }
}

impl Drop for Checkout {
    fn drop(&mut self) {
        // A daemon that this fails to stop ends by itself once its folder is gone.
        self.afterpass(&["daemon", "stop"]).output().ok();
    }
}
