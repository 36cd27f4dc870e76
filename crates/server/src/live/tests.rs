use std::fs;
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use super::*;

struct Worktree {
    folder: TempDir,
    caller: Caller,
}

impl Worktree {
    fn new(watch: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let env = [
            ("PATH", std::env::var("PATH").unwrap()),
            ("GIT_CONFIG_GLOBAL", "/dev/null".into()),
            ("AFTERPASS_HOME", "../home".into()),
            (WATCH_VARIABLE, watch.into()),
        ];
        let env = env.map(|(name, value)| (name.to_owned(), value)).into();
        let worktree = Self { caller: Caller { cwd: folder.path().join("tree"), env }, folder };
        worktree.write("a.py", "import sys\nsys.exit()\n");
        worktree.write(".gitignore", "build/\n");
        worktree.git("init --quiet --initial-branch=main");
        worktree.git("add --all");
        worktree.git("commit --quiet --message=base");
        worktree
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.folder.path().join("tree").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn git(&self, arguments: &str) {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"])
            .args(arguments.split(' '));
        git.current_dir(&self.caller.cwd).env_clear().envs(&self.caller.env);
        assert!(git.status().unwrap().success());
    }

    fn open(&self) -> Arc<Live> {
        Worktrees::default().open(&self.caller, &Arc::default()).unwrap()
    }
}

fn flagged(live: &Live, buffers: &[(&str, &str)]) -> Vec<String> {
    let buffers: Vec<_> = buffers.iter().map(|&(path, text)| (path.into(), text.into())).collect();
    let report = live.diagnose(&buffers, &Cancel::default(), &|_| {}).unwrap();
    report.findings.into_iter().map(|finding| finding.file).collect()
}

/// Looks again only on a tick, as an editor does.
async fn ticks_until(live: &Live, ticks: &mut watch::Receiver<u64>, expected: &[&str]) {
    loop {
        let tick = tokio::time::timeout(Duration::from_secs(60), ticks.changed()).await;
        assert!(tick.is_ok(), "no tick brought {expected:?}");
        if flagged(live, &[]) == expected {
            return;
        }
    }
}

async fn follows_the_disk(worktree: Worktree) {
    let live = worktree.open();
    let mut ticks = live.changes();
    worktree.write("new/deep/b.py", "import os\n");
    ticks_until(&live, &mut ticks, &["new/deep/b.py"]).await;
    worktree.write("new/deep/c.py", "import re\n");
    ticks_until(&live, &mut ticks, &["new/deep/b.py", "new/deep/c.py"]).await;
    worktree.git("checkout --quiet -b work");
    worktree.git("add --all");
    worktree.git("commit --quiet --message=work");
    worktree.git("checkout --quiet main");
    ticks_until(&live, &mut ticks, &[]).await;
    worktree.git("checkout --quiet work");
    ticks_until(&live, &mut ticks, &["new/deep/b.py", "new/deep/c.py"]).await;
    worktree.git("branch --force main");
    ticks_until(&live, &mut ticks, &[]).await;
}

#[tokio::test]
async fn events_bring_new_folders_checkouts_and_a_moved_base() {
    follows_the_disk(Worktree::new("")).await;
}

#[tokio::test]
async fn so_does_comparing_file_states() {
    follows_the_disk(Worktree::new("poll")).await;
}

#[test]
fn a_buffer_on_a_clean_tree_is_compared_with_head_unless_it_is_ignored() {
    let worktree = Worktree::new("");
    worktree.write("old.py", "import os\n");
    worktree.git("add --all");
    worktree.git("commit --quiet --message=old");
    worktree.write("build/out.py", "");
    let live = worktree.open();
    assert_eq!(flagged(&live, &[("build/out.py", "import os\n")]), ["old.py"]);
    assert_eq!(flagged(&live, &[("a.py", "import sys\n")]), ["a.py"]);
}

#[test]
fn an_ignored_folder_is_not_watched_unless_git_tracks_a_file_there() {
    let worktree = Worktree::new("");
    for path in ["build/huge/x.o", "build/kept/y.py", "src/z.py", "node_modules/left/index.js"] {
        worktree.write(path, "");
    }
    worktree.git("add --force build/kept/y.py");
    let project = Project::open(worktree.caller.clone()).unwrap();
    let layout = project.layout().unwrap();
    let watched = folders::to_watch(&layout, Some(&project.scan().unwrap()));
    let in_tree = watched.iter().map(|folder| folder.strip_prefix(&layout.root).unwrap());
    let in_tree: Vec<_> = in_tree.filter(|folder| !folder.starts_with(".git")).collect();
    assert_eq!(in_tree, ["", "build/kept", "src"].map(Path::new));
}
