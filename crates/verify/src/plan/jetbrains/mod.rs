//! The run configurations of JetBrains IDEs.

mod builds;
mod fields;
mod go;
mod java;
mod node;
mod python;
mod scripts;

use roxmltree::{Document, Node};

use super::catalog::Catalog;
use super::checkout::{Checkout, inner};
use super::configuration::{Configuration, Link, name_of_command};
use super::{file_name, folders_above, join};
use crate::results::pattern;
use fields::Fields;

const FAMILY: &str = "jetbrains";
/// Far beyond what an IDE writes. The parser recurses.
const DEEPEST: usize = 100;

pub(super) fn read(checkout: Checkout, catalog: &mut Catalog) {
    let is_wanted = |path: &str| {
        pattern!(r"(^|/)(\.run|\.idea/runConfigurations)/.*\.xml$|\.run\.xml$").is_match(path)
    };
    for path in checkout.files(&[".run", ".idea/runConfigurations"], is_wanted) {
        let text = match checkout.read(&path) {
            Ok(text) => text,
            Err(why) => {
                catalog.add_broken(&path, &why);
                continue;
            }
        };
        let document = match parse(&text) {
            Ok(document) => document,
            Err((line, why)) => {
                catalog.add_broken(&format!("{path}:{line}"), &why);
                continue;
            }
        };
        let project = project_folder(checkout, &path, &text);
        let all = document.descendants().filter(|node| node.has_tag_name("configuration"));
        let all = all.filter(|node| node.ancestors().filter(Node::is_element).count() <= 3);
        for node in all.filter(|node| node.attribute("default") != Some("true")) {
            let name = node.attribute("name").filter(|name| !name.trim().is_empty());
            let name =
                name.unwrap_or_else(|| file_name(&path).split('.').next().unwrap_or_default());
            let mut run = configuration(Fields::new(checkout, node, name, &path, &project));
            run.line = Some(document.text_pos_at(node.range().start).row);
            catalog.configurations.push(run);
        }
    }
}

/// The error has the line. A DTD is refused, so no entity is ever fetched or expanded.
pub(super) fn parse(text: &str) -> Result<Document<'_>, (usize, String)> {
    let line_at = |offset: usize| text[..offset].matches('\n').count() + 1;
    let tags =
        pattern!(r#"(?s)<!--.*?-->|<!\[CDATA\[.*?\]\]>|<(/)?[^!?](?:[^>"']|"[^"]*"|'[^']*')*>"#);
    let mut depth = 0_usize;
    for tag in tags.find_iter(text).filter(|tag| !tag.as_str().starts_with("<!")) {
        match tag.as_str() {
            closing if closing.starts_with("</") => depth = depth.saturating_sub(1),
            empty if empty.ends_with("/>") => {}
            _ if depth == DEEPEST => {
                return Err((line_at(tag.start()), "it is nested too deeply".into()));
            }
            _ => depth += 1,
        }
    }
    Document::parse(text).map_err(|error| match error {
        roxmltree::Error::DtdDetected => {
            let line = line_at(text.find("<!DOCTYPE").unwrap_or(0));
            (line, "it has a DOCTYPE, whose entities Afterpass does not expand".into())
        }
        roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream => {
            (line_at(text.trim_end().len()), "it ends before its tags are closed".into())
        }
        _ => (error.pos().row as usize, error.to_string()),
    })
}

/// What `$PROJECT_DIR$` stands for. The file does not say, and `.idea` is often absent, so of the
/// likely folders this is the one that has the most of the paths that it mentions.
fn project_folder(checkout: Checkout, path: &str, text: &str) -> String {
    let above = |name: &str| {
        let folder = folders_above(path).find(|folder| file_name(folder) == name)?;
        folders_above(folder).next()
    };
    if let Some(project) = above(".idea") {
        return project.to_owned();
    }
    let opened = folders_above(path).find(|folder| checkout.has(&join(folder, ".idea")));
    let mentioned = pattern!(r#"\$PROJECT_DIR\$/([^"&\s<]+)"#);
    let absent = |project: &&str| {
        let paths = mentioned.captures_iter(text).map(|found| inner(project, &found[1]));
        paths.filter(|path| !path.as_ref().is_some_and(|path| checkout.has(path))).count()
    };
    let likely = opened.into_iter().chain(above(".run")).chain([""]);
    likely.min_by_key(absent).unwrap_or_default().to_owned()
}

fn configuration(mut fields: Fields) -> Configuration {
    let type_id = fields.node.attribute("type").unwrap_or_default();
    (fields.run.address.family, fields.run.address.type_id) = (FAMILY.into(), type_id.into());
    let read: fn(&mut Fields) = match type_id {
        "JUnit" | "AndroidJUnit" | "TestNG" => java::tests,
        "Application" => |it| java::application(it, "application"),
        "JetRunConfigurationType" => |it| java::application(it, "kotlin"),
        "SpringBootApplicationConfigurationType" => |it| java::application(it, "spring-boot"),
        "JarApplication" => java::jar,
        "GradleRunConfiguration" => builds::gradle,
        "MavenRunConfiguration" => builds::maven,
        "tests" => python::tests,
        "PythonConfigurationType" => python::program,
        "js.build_tools.npm" => node::npm,
        "JavaScriptTestRunnerJest" => node::jest,
        "JavaScriptTestRunnerVitest" => node::vitest,
        "NodeJSConfigurationType" => node::program,
        "CargoCommandRunConfiguration" => scripts::cargo,
        "GoTestRunConfiguration" => go::tests,
        "GoApplicationRunConfiguration" => go::program,
        "ShConfigurationType" => scripts::shell,
        "CompoundRunConfigurationType" => compound,
        _ => {
            fields.run.block_type(type_id);
            return fields.run;
        }
    };
    before_launch(&mut fields);
    fields.read_environment();
    read(&mut fields);
    fields.finish()
}

fn compound(fields: &mut Fields) {
    fields.run.kind = "compound".into();
    while let Some(member) = fields.take("toRun") {
        let part = |name| member.attribute(name).unwrap_or_default();
        fields.run.members.push(Link::to(FAMILY, part("name"), part("type")));
    }
}

fn before_launch(fields: &mut Fields) {
    let steps = fields.take("method").into_iter().flat_map(|method| method.children());
    for step in steps.filter(|it| it.is_element() && it.attribute("enabled") != Some("false")) {
        let part = |name| step.attribute(name).unwrap_or_default();
        let (name, read): (_, fn(&mut Fields)) = match part("name") {
            // Each command builds what it runs.
            "Make"
            | "MakeProject"
            | "BuildProject"
            | "MakeNoErrorCheck"
            | "CARGO.BUILD_TASK_PROVIDER" => continue,
            "RunConfigurationTask" => {
                let (name, type_id) =
                    (part("run_configuration_name"), part("run_configuration_type"));
                fields.run.before.push(Link::to(FAMILY, name, type_id));
                continue;
            }
            "Maven.BeforeRunTask" => (format!("mvn {}", part("goal")), builds::maven_step),
            "Gradle.BeforeRunTask" => (format!("gradle {}", part("tasks")), builds::gradle_step),
            "NpmBeforeRunTask" => {
                let script = step.descendants().find(|node| node.has_tag_name("script"));
                let script = script.and_then(|node| node.attribute("value"));
                (format!("npm {}", script.unwrap_or_default()), node::npm)
            }
            "LaunchBrowser.Before.Run" => {
                fields.run.note("opens no browser before it starts.");
                continue;
            }
            other => {
                let name = step.attribute("actionId").unwrap_or(other);
                fields.run.block(format!(
                    "has the before-launch step `{name}`, which only the IDE can run. Replace it \
                     with a step that runs another configuration."
                ));
                continue;
            }
        };
        let source = fields.run.plan.source.clone().unwrap_or_default();
        let mut own =
            Fields::new(fields.checkout, step, &name_of_command(&name), &source, &fields.project);
        own.read_environment();
        read(&mut own);
        fields.run.before.push(Link::Inline(own.finish().into()));
    }
}
