//! coverage.py, started in every Python process by a `sitecustomize` module.

use std::fs;
use std::path::Path;

use afterpass_index::paths;
use afterpass_protocol::{Error, Result};

use super::{Gauge, Setting, WRITE_A_REPORT, as_glob, files_in, write};
use crate::plan::{folders_above, join};

const STARTUP: &str = include_str!("sitecustomize.py");

pub(super) fn switch_on(setting: &mut Setting, files: Vec<String>) -> Result<Gauge> {
    let (site, data) = (setting.site, setting.bench().data());
    let home = setting.bench().kept().join("python");
    fs::create_dir_all(&home).map_err(|error| Error::io("create a cache folder", error))?;
    let script = home.join("sitecustomize.py");
    write(&script, STARTUP)?;

    let (mut changed, mut include) = (String::new(), String::new());
    for file in &files {
        changed += &format!("{}\n", site.root.join(file).display());
        // The checkout's file is measured too, to notice if it runs in place of the copy's.
        for root in [site.root].into_iter().chain(site.origin) {
            include += &format!("{}\n", as_glob(&root.join(file).to_string_lossy()));
        }
        let is_package = |folder: &&str| site.snapshot.get(&join(folder, "__init__.py")).is_some();
        let root = folders_above(file).find(|it| !is_package(it)).unwrap_or(paths::folder(file));
        let installed = file[root.len()..].trim_start_matches('/');
        include += &format!("*/site-packages/{}\n", as_glob(installed));
    }
    write(&data.join("changed"), &changed)?;
    write(&data.join("include"), &include)?;
    setting.environment.prepend("PYTHONPATH", home);
    setting.environment.set("AFTERPASS_COVERAGE", &data);

    Ok(Gauge::new(setting.own(&files), move |bench, tally| {
        let noted = |name: &str| {
            fs::read_to_string(data.join(name)).ok()?.lines().next().map(str::to_owned)
        };
        let Some(python) = noted("python") else {
            return Err(match (noted("error"), noted("missing")) {
                (Some(error), _) => format!("coverage.py did not start ({error}); upgrade it"),
                (_, Some(_)) => "run `pip install coverage` where the tests run".to_owned(),
                _ => WRITE_A_REPORT.to_owned(),
            });
        };
        // Without the variable, this process would be measured too.
        let mut environment = bench.environment.clone();
        environment.set("AFTERPASS_COVERAGE", "");
        super::Bench { environment: &environment, ..*bench }.ask(&[
            Path::new(&python),
            &script,
            &data,
        ])?;
        files_in(&data, "xml").iter().try_for_each(|it| bench.add(it, &bench.plan.folder, tally))
    }))
}
