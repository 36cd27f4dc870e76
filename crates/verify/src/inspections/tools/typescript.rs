//! tsc, for each `tsconfig.json` that sees a touched file or builds on one that does.

use std::collections::{BTreeMap, BTreeSet};

use afterpass_workspace::Snapshot;
use globset::GlobBuilder;
use serde_json::Value;

use super::{Inspection, Job, Output, place, string};
use crate::inspections::diagnostic::{Columns, Diagnostic, Hides};
use crate::inspections::survey::{Survey, is_of, seen_from};
use crate::locations::normal;
use crate::plan::{SIDE, file_name, folders_above, has, inside, join, node_manifest, text};
use crate::results::pattern;

const USUAL: &str = "tsconfig.json";
const TYPESCRIPT: &[&str] = &["ts", "tsx", "mts", "cts", "vue"];
const JAVASCRIPT: &[&str] = &["js", "jsx", "mjs", "cjs"];
/// Settings that extend each other in a circle end here.
const LONGEST_CHAIN: usize = 16;

/// One settings file, with those that it extends, nearest first.
struct Project(Vec<(String, Value)>);

pub(super) fn checks(survey: &Survey) -> Vec<Inspection> {
    let concerns =
        |path: &&str| is_of(path, TYPESCRIPT) || is_of(path, JAVASCRIPT) || is_of(path, &["json"]);
    let touched: Vec<&str> = survey.touched.iter().copied().filter(concerns).collect();
    if touched.is_empty() {
        return Vec::new();
    }
    let projects = all(survey);
    let seeing =
        projects.iter().filter(|(_, project)| touched.iter().any(|path| project.sees(path)));
    let mut chosen: BTreeSet<&str> = seeing.map(|(path, _)| &**path).collect();
    let packages: BTreeMap<&str, Value> =
        projects.keys().map(|it| (&**it, package(survey.snapshot, it))).collect();
    let builds_on = |user: &str, used: &str| {
        let kinds = ["dependencies", "devDependencies", "peerDependencies"];
        projects[user].references().any(|path| path == used)
            || kinds
                .iter()
                .any(|kind| !packages[user][kind][string(&packages[used]["name"])].is_null())
    };
    while let Some(user) = projects
        .keys()
        .find(|it| !chosen.contains(&***it) && chosen.iter().any(|used| builds_on(it, used)))
    {
        chosen.insert(user);
    }
    chosen.retain(|path| !projects[*path].is_only_a_list());

    // Those that others build on must write their declarations. One build does that for all.
    let is_linked = |path: &&str| {
        projects
            .values()
            .any(|it| !it.is_only_a_list() && it.references().any(|used| used == *path))
    };
    let (built, alone): (Vec<&str>, Vec<&str>) = chosen.into_iter().partition(|path| {
        let project = &projects[*path];
        project.option("composite") == Some(&Value::Bool(true))
            && (is_linked(path) || project.references().next().is_some())
    });
    let mut inspections = Vec::from_iter(built.first().map(|first| {
        let holds_all = |folder: &&str| built.iter().all(|path| inside(folder, path).is_some());
        let folder = folders_above(first).find(holds_all).unwrap_or_default();
        let paths = built.iter().map(|path| seen_from(folder, path));
        call(survey, first, folder, &BUILD).with(paths)
    }));
    inspections.extend(alone.into_iter().map(|path| by_itself(survey, path, &projects[path])));
    inspections
}

/// Compiled JavaScript that stayed in the copy could be run in place of its source.
const BUILD: [&str; 4] = ["--build", "--emitDeclarationOnly", "--pretty", "false"];

fn by_itself(survey: &Survey, path: &str, project: &Project) -> Inspection {
    let folder = folder_of(path);
    let cache = format!("{SIDE}/tsc/{path}.tsbuildinfo");
    let arguments = [
        "-p",
        file_name(path),
        "--noEmit",
        "--pretty",
        "false",
        "--incremental",
        "--tsBuildInfoFile",
        &cache,
    ];
    let mut inspection = call(survey, path, folder, &arguments);
    if file_name(path) != USUAL {
        inspection.plan.name = format!("tsc:{path}");
    }
    let used = project
        .references()
        .map(|used| format!("'{}'", seen_from(folder, &used).replace('\'', r"'\''")));
    let used: Vec<String> = used.collect();
    if !used.is_empty() {
        // In one command, since the copy keeps no output that git would see.
        let script = format!(r#""$0" {} {}; exec "$0" "$@""#, BUILD.join(" "), used.join(" "));
        inspection.plan.command.splice(0..0, ["sh".to_owned(), "-c".to_owned(), script]);
    }
    inspection
}

fn call(survey: &Survey, path: &str, folder: &str, arguments: &[&str]) -> Inspection {
    // tsc itself cannot read Vue's files.
    let has_vue = !package(survey.snapshot, path)["devDependencies"]["vue-tsc"].is_null();
    let program = survey.installed(if has_vue { "vue-tsc" } else { "tsc" }, path, folder);
    let command = [&[&*program], arguments].concat();
    Inspection {
        anchor: path.to_owned(),
        ..Inspection::new("tsc", folder, "", &command, Job::Print(read))
    }
}

/// Every `tsconfig.json`, and whatever they refer to.
fn all(survey: &Survey) -> BTreeMap<String, Project> {
    let usual = survey.own_files("").filter(|path| file_name(path) == USUAL);
    let (mut waiting, mut projects) = (Vec::from_iter(usual.map(str::to_owned)), BTreeMap::new());
    while let Some(path) = waiting.pop() {
        if !projects.contains_key(&path) && survey.snapshot.get(&path).is_some() {
            let project = Project::read(survey.snapshot, &path);
            waiting.extend(project.references());
            projects.insert(path, project);
        }
    }
    // One at the top of a workspace that names no files is there to be extended.
    let extended: BTreeSet<String> =
        projects.values().flat_map(|it| &it.0[1..]).map(|it| it.0.clone()).collect();
    projects.retain(|path, project| {
        !extended.contains(path)
            || !crate::plan::is_workspace_root(survey.snapshot, folder_of(path))
            || ["include", "files"].iter().any(|key| project.setting(key).is_some())
    });
    projects
}

fn package(snapshot: &Snapshot, path: &str) -> Value {
    let folder = folders_above(path).find(|folder| has(snapshot, folder, "package.json"));
    folder.map(|folder| node_manifest(snapshot, folder)).unwrap_or_default()
}

fn folder_of(path: &str) -> &str {
    folders_above(path).next().unwrap_or_default()
}

impl Project {
    /// One that cannot be read sees its whole folder, and tsc says what is wrong with it.
    fn read(snapshot: &Snapshot, path: &str) -> Self {
        let (mut chain, mut waiting) = (Vec::new(), vec![path.to_owned()]);
        while let Some(path) = waiting.pop().filter(|_| chain.len() < LONGEST_CHAIN) {
            let source = text(snapshot, "", &path);
            let parsed =
                jsonc_parser::parse_to_ast(&source, &Default::default(), &Default::default());
            let settings = parsed.ok().and_then(|it| it.value).map_or(Value::Null, Value::from);
            let parents = settings["extends"]
                .as_array()
                .map_or(std::slice::from_ref(&settings["extends"]), Vec::as_slice);
            let parents =
                parents.iter().filter_map(|it| normal(&join(folder_of(&path), it.as_str()?)));
            let parents = parents.flat_map(|it| [format!("{it}.json"), it]);
            waiting.extend(parents.filter(|it| snapshot.get(it).is_some()));
            chain.push((path, settings));
        }
        Self(chain)
    }

    fn setting(&self, key: &str) -> Option<(&str, &Value)> {
        self.0.iter().find_map(|(path, settings)| Some((folder_of(path), settings.get(key)?)))
    }

    fn option(&self, name: &str) -> Option<&Value> {
        self.0.iter().find_map(|(_, settings)| settings["compilerOptions"].get(name))
    }

    fn references(&self) -> impl Iterator<Item = String> {
        let (path, settings) = &self.0[0];
        let listed = settings["references"].as_array().into_iter().flatten();
        let paths = listed.filter_map(|it| normal(&join(folder_of(path), it["path"].as_str()?)));
        paths.map(|path| if path.ends_with(".json") { path } else { join(&path, USUAL) })
    }

    /// Whether it only refers to others.
    fn is_only_a_list(&self) -> bool {
        let lengths = ["files", "include"]
            .map(|key| self.setting(key).and_then(|it| Some(it.1.as_array()?.len())));
        lengths != [None, None] && lengths.iter().flatten().sum::<usize>() == 0
    }

    fn sees(&self, path: &str) -> bool {
        let takes_javascript =
            ["allowJs", "checkJs"].iter().any(|it| self.option(it) == Some(&Value::Bool(true)));
        if !(is_of(path, TYPESCRIPT) || takes_javascript && is_of(path, JAVASCRIPT)) {
            return self.0.iter().any(|(own, _)| own == path);
        }
        let home = folder_of(&self.0[0].0);
        let names = |folder: &str, globs: &Value| {
            globs.as_array().into_iter().flatten().map(string).any(|glob| {
                let (folder, glob) =
                    glob.strip_prefix("${configDir}/").map_or((folder, glob), |it| (home, it));
                let escaped = globset::escape(folder);
                let Some(glob) = normal(&join(&escaped, glob)) else { return false };
                [join(&glob, "**"), glob].iter().any(|glob| {
                    let glob = GlobBuilder::new(glob).literal_separator(true).build();
                    glob.is_ok_and(|glob| glob.compile_matcher().is_match(path))
                })
            })
        };
        let is_in = |key| self.setting(key).is_some_and(|(folder, globs)| names(folder, globs));
        let aliases = self.0.iter().any(|(own, settings)| {
            let base = join(folder_of(own), self.option("baseUrl").map_or("", string));
            let targets = settings["compilerOptions"]["paths"]
                .as_object()
                .into_iter()
                .flat_map(|it| it.values());
            targets.into_iter().any(|globs| names(&base, globs))
        });
        // What the named files import is checked with them.
        let has_entries = self.setting("files").is_some_and(|(_, files)| files.get(0).is_some());
        let takes_all =
            has_entries || self.setting("include").is_none() && self.setting("files").is_none();
        (is_in("include") || takes_all && inside(home, path).is_some() || aliases)
            && !is_in("exclude")
    }
}

fn read(output: &Output) -> Option<Vec<Diagnostic>> {
    let form = pattern!(
        r"^(?:(?<file>\S.*?)\((?<line>\d+),(?<column>\d+)\): )?(?<level>error|warning) (?<code>TS\d+): (?<says>.*)"
    );
    let each = output.stdout.lines().filter_map(|line| form.captures(line)).map(|it| {
        let file = it.name("file").map_or("", |file| file.as_str());
        let found = Diagnostic {
            columns: Columns::Utf16,
            ..Diagnostic::new(file, place(&it), &it["code"], &it["says"])
        };
        // After an error in the syntax or in its settings, it checks no types.
        let is_syntax = pattern!(
            r"^TS1(00[2359]|01[02]|1(09|1[0289]|2[0-9]|3[0-9]|6[01]|85)|38[12]|43[45]|7008)$"
        );
        let stops = file.is_empty() || file.ends_with(".json") || is_syntax.is_match(&it["code"]);
        if stops { found.hiding(Hides::Project) } else { found.rated(&it["level"]) }
    });
    output.accounted_for(each.collect())
}
