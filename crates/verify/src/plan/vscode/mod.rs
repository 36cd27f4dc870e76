//! The tasks and launch configurations of VS Code.

mod fields;
mod launch;
mod tasks;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::{Map, Value};

use super::catalog::Catalog;
use super::checkout::Checkout;
use super::{folders_above, join};
use crate::results::pattern;

type Object = Map<String, Value>;

const SYSTEM: &str = afterpass_platform::NAME_IN_VS_CODE;

/// One file of a `.vscode` folder.
#[derive(Default)]
struct File {
    path: String,
    /// `${workspaceFolder}`, from the root.
    workspace: String,
    /// Without the lists of entries.
    top: Object,
    /// Each with its list's name and its line.
    entries: Vec<(String, u32, Object)>,
}

pub(super) fn read(checkout: Checkout, catalog: &mut Catalog) {
    let is_wanted = |path: &str| pattern!(r"(^|/)\.vscode/(tasks|launch)\.json$").is_match(path);
    let paths = checkout.files(&[".vscode"], is_wanted);
    let mut workspaces: Vec<_> =
        paths.iter().filter_map(|path| folders_above(path).nth(1)).collect();
    workspaces.sort_unstable();
    workspaces.dedup();
    for workspace in workspaces {
        let [tasks, launch] = ["tasks.json", "launch.json"].map(|name| {
            let mut broken = |place: &str, why: &str| catalog.add_broken(place, why);
            File::read(checkout, workspace, name, &mut broken).unwrap_or_default()
        });
        let configurations = &mut catalog.configurations;
        configurations.extend(tasks::read(checkout, &tasks));
        configurations.extend(launch::read(checkout, &launch, &tasks));
    }
}

impl File {
    fn read(
        checkout: Checkout,
        workspace: &str,
        name: &str,
        broken: &mut dyn FnMut(&str, &str),
    ) -> Option<Self> {
        let path = join(workspace, &format!(".vscode/{name}"));
        let mut file =
            Self { path: path.clone(), workspace: workspace.to_owned(), ..Self::default() };
        if !checkout.has(&path) {
            return Some(file);
        }
        let text = checkout.read(&path).map_err(|why| broken(&path, &why)).ok()?;
        let options =
            jsonc_parser::ParseOptions { allow_missing_commas: false, ..Default::default() };
        let parsed = jsonc_parser::parse_to_ast(&text, &Default::default(), &options);
        let place = |line: usize| format!("{path}:{line}");
        let parsed = parsed.map_err(|it| broken(&place(it.line_display()), &it.kind().to_string()));
        let line_of = |value: &ast::Value| text[..value.start()].matches('\n').count() + 1;
        let top = match parsed.ok()?.value? {
            ast::Value::Object(top) => top,
            other => {
                broken(&place(line_of(&other)), "it is no object");
                return None;
            }
        };
        for property in top.properties {
            let (key, line) = (property.name.into_string(), line_of(&property.value));
            let is_list = ["tasks", "configurations", "compounds"].contains(&key.as_str());
            match property.value {
                ast::Value::Array(list) if is_list => {
                    for entry in list.elements {
                        match (line_of(&entry), Value::from(entry)) {
                            (line, Value::Object(it)) => {
                                file.entries.push((key.clone(), line as u32, it))
                            }
                            (line, _) => {
                                broken(&place(line), &format!("this entry of `{key}` is no object"))
                            }
                        }
                    }
                }
                _ if is_list => broken(&place(line), &format!("`{key}` is no list")),
                value => drop(file.top.insert(key, value.into())),
            }
        }
        Some(file)
    }

    fn list(&self, name: &str) -> impl Iterator<Item = (u32, &Object)> {
        self.entries.iter().filter(move |it| it.0 == name).map(|(_, line, entry)| (*line, entry))
    }
}

/// `entry` with this system's overrides in place.
fn for_this_system(entry: &Object) -> Object {
    let mut entry = entry.clone();
    let own = entry.remove(SYSTEM);
    entry.retain(|key, _| !["windows", "osx", "linux"].contains(&key.as_str()));
    if let Some(Value::Object(own)) = own {
        lay_over(&mut entry, own);
    }
    entry
}

fn lay_over(below: &mut Object, above: Object) {
    for (key, value) in above {
        match (below.get_mut(&key), value) {
            (Some(Value::Object(below)), Value::Object(above)) => lay_over(below, above),
            (_, value) => drop(below.insert(key, value)),
        }
    }
}
