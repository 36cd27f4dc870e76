use std::collections::BTreeSet;

use afterpass_fuzzing::{fuzz, samples};
use afterpass_protocol::Caller;
use afterpass_verify::list_runs;
use afterpass_workspace::{Change, Config, Snapshot};

const SETTINGS: &str = "[[run]]\nname = 'own'\ncommand = ['true']\nenv-file = '.env'\n";

#[test]
fn a_damaged_file_costs_no_other_run_and_names_stay_apart() {
    let config = Config::parse(SETTINGS.as_bytes(), &[]).unwrap();
    let caller = Caller { cwd: "/".into(), env: Default::default() };
    fuzz(&samples("runs", &["jetbrains", "vscode"]), 300, |name, text| {
        let path = match name {
            _ if name.ends_with(".xml") => ".run/shop.run.xml",
            _ if name.ends_with(".env") => ".env",
            _ if name.contains("launch") => ".vscode/launch.json",
            _ => ".vscode/tasks.json",
        };
        let files = [("pom.xml", "<project/>"), ("api/tests/test_shop.py", ""), (path, text)];
        let tree = Snapshot::default().with_files(files.map(|it| (it.0.into(), Some(it.1.into()))));
        let change = Change::between(tree.clone(), tree, Default::default()).unwrap();
        let runs = list_runs(&caller, None, &change, &config).runs;
        let names = BTreeSet::from_iter(runs.iter().map(|it| it.name.as_str()));
        assert!(names.contains("own") && names.len() == runs.len(), "{runs:#?}");
    });
}
