//! JUnit, Application, Kotlin and Spring Boot configurations.

use regex::Regex;

use super::Fields;
use crate::plan::jvm::{Module, Selection, classes, source_set};
use crate::plan::{Purpose, Runner, join};
use crate::results::pattern;

pub(super) fn tests(fields: &mut Fields) {
    fields.run.kind = "junit".into();
    use_jdk(fields);
    let (class, method) = (fields.raw("MAIN_CLASS_NAME"), fields.raw("METHOD_NAME"));
    let object = Some(fields.raw("TEST_OBJECT").to_lowercase()).filter(|it| !it.is_empty());
    let object = object.as_deref().unwrap_or("class");
    let scope = fields.raw("TEST_SEARCH_SCOPE");
    let is_one_class = matches!(object, "class" | "method");
    let name = fields.run.plan.module.clone().unwrap_or_default();
    let is_everywhere = scope == "wholeProject" && !is_one_class;
    let wanted = if is_everywhere { "" } else { &name };
    let Some(mut module) = module(fields, wanted, if is_one_class { class } else { "" }) else {
        return;
    };
    if is_everywhere {
        module = module.whole_build();
    }
    let task = source_set(&name)
        .filter(|set| set.ends_with("Test") && module.build.runner == Runner::Gradle);
    let mut selection = Selection {
        with_dependencies: scope == "moduleWithDependencies",
        task: task.map(str::to_owned),
        vm_options: fields.words("VM_PARAMETERS"),
        ..Selection::default()
    };
    if selection.with_dependencies && module.build.runner == Runner::Gradle && !is_one_class {
        fields.run.note("runs the tests of its own module only, not those of its dependencies.");
    }
    // The default, which for several modules means each one's own folder.
    let folder = fields.raw("WORKING_DIRECTORY");
    if !pattern!(r"^(file://)?([$%]MODULE_(WORKING_)?DIR[$%])?$").is_match(folder) {
        let folder = fields.expand(folder);
        selection.folder =
            Some(fields.run.path(&fields.project, folder.trim_start_matches("file://")));
    }
    let (tags, category) = (fields.raw("tag"), fields.raw("category"));
    let snapshot = fields.checkout.snapshot;
    match object {
        "class" => selection.classes.push((class.into(), None)),
        "method" => selection.classes.push((class.into(), Some(without_parameters(method)))),
        "package" => selection.package = Some(fields.raw("PACKAGE_NAME").into()),
        "tags" => selection.tags = Some(tags.into()),
        "category" => selection.category = Some(category.into()),
        "directory" => {
            let folder = fields.path("dir").unwrap_or_else(|| module.folder.clone());
            let found = classes::tests_below(snapshot, &folder);
            selection.classes.extend(found.into_iter().map(|class| (class, None)));
        }
        "pattern" => selection.classes = matching(fields, &module),
        other => fields.run.block(format!(
            "chooses its tests by `{other}`, which Maven and Gradle cannot. Choose them by class, \
             package, pattern or tags."
        )),
    }
    let is_empty = match object {
        "class" | "method" => class.is_empty(),
        "directory" | "pattern" => selection.classes.is_empty(),
        _ => object == "tags" && tags.is_empty(),
    };
    if is_empty {
        fields.run.block(format!("selects no test by its {object}. Correct that."));
    }
    fields.run.run_junit(fields.checkout, &module, selection);
}

fn without_parameters(method: &str) -> String {
    method.split('(').next().unwrap_or(method).trim().to_owned()
}

/// Each pattern is `Class,method`, or regular expressions for a class's whole name: one that
/// starts with `!` excludes, and `&&` joins them.
fn matching(fields: &mut Fields, module: &Module) -> Vec<(String, Option<String>)> {
    let nodes = fields.take("patterns").into_iter().flat_map(|node| node.children());
    let patterns =
        nodes.filter_map(|node| node.attribute("testClass")).flat_map(|it| it.split("||"));
    let all = classes::tests_below(fields.checkout.snapshot, &module.folder);
    let mut chosen = Vec::new();
    for pattern in patterns {
        if let Some(found) = pattern!(r"^([\w.$]+)[,#](.+)$").captures(pattern) {
            chosen.push((found[1].to_owned(), Some(without_parameters(&found[2]))));
            continue;
        }
        if pattern!(r"^[\w.]+(\$\w+)+$").is_match(pattern) {
            chosen.push((pattern.to_owned(), None));
            continue;
        }
        let condition = |part: &str| {
            let whole = Regex::new(&format!("^(?:{})$", part.trim().trim_start_matches('!')));
            whole.map(|whole| (whole, !part.trim().starts_with('!')))
        };
        let Ok(conditions) = pattern.split("&&").map(condition).collect::<Result<Vec<_>, _>>()
        else {
            fields.run.block(format!(
                "has the pattern `{pattern}`, which Afterpass cannot read. Write it as a regular \
                 expression without look-around."
            ));
            continue;
        };
        let fits =
            |class: &&String| conditions.iter().all(|(it, wanted)| it.is_match(class) == *wanted);
        chosen.extend(all.iter().filter(fits).map(|class| (class.clone(), None)));
    }
    chosen
}

pub(super) fn application(fields: &mut Fields, kind: &str) {
    fields.run.kind = kind.into();
    use_jdk(fields);
    let mut classes =
        ["SPRING_BOOT_MAIN_CLASS", "MAIN_CLASS_NAME"].map(|key| fields.raw(key)).into_iter();
    let Some(class) = classes.find(|class| !class.is_empty()) else {
        return fields.run.block("names no main class. Name one.");
    };
    let name = fields.run.plan.module.clone().unwrap_or_default();
    let Some(module) = module(fields, &name, class) else { return };
    fields.start_in("WORKING_DIRECTORY");
    let mut words = fields.words("VM_PARAMETERS");
    fields.run.profile = fields.text("ACTIVE_PROFILES");
    words.extend(fields.run.profile.iter().map(|it| format!("-Dspring.profiles.active={it}")));
    let overrides = fields.take("additionalParameters").into_iter().flat_map(|it| it.children());
    for setting in overrides.filter(|it| it.is_element()) {
        let part = |name| {
            let mut options = setting.children();
            options.find(|it| it.attribute("name") == Some(name))?.attribute("value")
        };
        if let Some(name) = part("name").filter(|_| part("enabled") != Some("false")) {
            words.push(format!("-D{name}={}", fields.expand(part("value").unwrap_or_default())));
        }
    }
    words.push(class.to_owned());
    words.extend(fields.words("PROGRAM_PARAMETERS"));
    let files = classes::files_of(fields.checkout.snapshot, class);
    // Only the tests' class path has the dependencies that a container would provide.
    let with_tests = fields.flag("INCLUDE_PROVIDED_SCOPE") == Some(true)
        || files.iter().any(|file| classes::is_test(file));
    fields.run.run_main(fields.checkout, &module, with_tests, words);
}

pub(super) fn jar(fields: &mut Fields) {
    (fields.run.kind, fields.run.plan.purpose) = ("jar".into(), Purpose::Application);
    use_jdk(fields);
    fields.start_in("WORKING_DIRECTORY");
    let java = fields.run.plan.env.get("JAVA_HOME").map(|home| format!("{home}/bin/java"));
    let jar = vec!["-jar".to_owned(), fields.text("JAR_PATH").unwrap_or_default()];
    let words = [fields.words("VM_PARAMETERS"), jar, fields.words("PROGRAM_PARAMETERS")].concat();
    fields.run.push([java.unwrap_or("java".into())]);
    fields.run.push(words);
}

fn module(fields: &mut Fields, name: &str, class: &str) -> Option<Module> {
    let module = Module::find(fields.checkout.snapshot, &fields.project, name, class);
    match &module {
        Some(module) => fields.module_folder.clone_from(&module.folder),
        None => fields.run.block_for_module(name),
    }
    module
}

fn use_jdk(fields: &mut Fields) {
    let (is_own, own) =
        (fields.flag("ALTERNATIVE_JRE_PATH_ENABLED"), fields.raw("ALTERNATIVE_JRE_PATH"));
    if is_own == Some(true) && !own.is_empty() {
        let own = fields.expand(own);
        return fields.run.use_jdk(fields.checkout, &own);
    }
    use_project_jdk(fields);
}

/// Its name is one developer's, so the lack of it stops nothing.
pub(super) fn use_project_jdk(fields: &mut Fields) {
    let settings =
        fields.checkout.read(&join(&fields.project, ".idea/misc.xml")).unwrap_or_default();
    let name =
        pattern!(r#"project-jdk-name="([^"]+)" project-jdk-type="JavaSDK""#).captures(&settings);
    if let Some(name) = name.map(|found| found[1].to_owned())
        && !fields.run.plan.env.contains_key("JAVA_HOME")
        && !fields.run.try_jdk(fields.checkout, &name)
    {
        fields.run.note(format!(
            "uses your default JDK, since the project's `{name}` is not installed. Install it to \
             test with it."
        ));
    }
}
