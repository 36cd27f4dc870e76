//! ESLint and Prettier.

use super::{Inspection, Job, Output, number, string};
use crate::inspections::calls;
use crate::inspections::diagnostic::{Columns, Diagnostic, Hides};
use crate::inspections::survey::{Signs, Survey, is_of, seen_from};
use crate::plan::{file_name, has, join, text, upwards};
use crate::results::pattern;

const MANIFEST: &str = "package.json";

const ESLINT: Signs = Signs {
    program: "eslint",
    extensions: &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro"],
    settings: &[("eslint.config*", ""), (".eslintrc*", ""), (MANIFEST, "eslintConfig")],
    // It does nothing without settings.
    commands: &[],
};

const PRETTIER: Signs = Signs {
    program: "prettier",
    extensions: &[
        "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "css", "scss",
        "less", "json", "md", "yaml", "yml", "html",
    ],
    settings: &[(".prettierrc*", ""), ("prettier.config*", ""), (MANIFEST, "prettier")],
    commands: &["prettier"],
};

pub(super) fn eslint(survey: &Survey) -> Vec<Inspection> {
    let each = survey.uses(&ESLINT).into_iter().filter_map(|mut used| {
        let settings = used.settings.clone()?;
        let is_flat = file_name(&settings).starts_with("eslint.config");
        used.calls = survey.calls(used.folder, &["eslint"]);
        // A manifest changes for many other reasons.
        let mut used = match file_name(&settings) {
            MANIFEST => survey.as_called(used),
            _ => survey.for_linter(&ESLINT, used),
        };
        if !is_flat {
            // The older settings apply to any file that is named, also one that they cannot parse.
            let known = text(survey.snapshot, "", &settings);
            let is_extended =
                pattern!(r"(?i)typescript|parser\b|jsx|react|vue|next|overrides").is_match(&known);
            used.files.retain(|path| is_extended || is_of(path, &["js", "cjs"]));
        }
        let job = Job::Print(read_eslint);
        let mut inspection =
            Inspection::of("eslint", &used, &["--format", "json-with-metadata"], job);
        if !is_flat {
            inspection.plan.env.insert("ESLINT_USE_FLAT_CONFIG".to_owned(), "false".to_owned());
        }
        let valued = pattern!("^--(ignore-path|ignore-pattern|rulesdir)$");
        let options =
            calls::options(&used.calls, pattern!("^--report-unused-disable-directives$"), valued);
        inspection.with(options).on(survey, &used.files)
    });
    each.collect()
}

fn read_eslint(output: &Output) -> Option<Vec<Diagnostic>> {
    let report = output.json().filter(|_| output.exit_code <= 1)?;
    let mut found = Vec::new();
    for file in report["results"].as_array()? {
        // One without a line says that the file is ignored.
        let messages = file["messages"].as_array()?.iter();
        for it in messages.filter(|it| it["line"].is_number() || it["fatal"] == true) {
            let (code, start) =
                (string(&it["ruleId"]), (number(&it["line"]), number(&it["column"])));
            let reported = Diagnostic {
                end: it["endLine"]
                    .is_number()
                    .then(|| (number(&it["endLine"]), number(&it["endColumn"]))),
                help: it["suggestions"][0]["desc"].as_str().map(str::to_owned),
                columns: Columns::Utf16,
                ..Diagnostic::new(string(&file["filePath"]), start, code, string(&it["message"]))
            };
            let is_no_style = report["metadata"]["rulesMeta"][code]["type"] == "problem";
            found.push(match it["fatal"] == true {
                true => reported.hiding(Hides::File),
                false if it["severity"] == 2 && is_no_style => reported.rated("error"),
                false => reported,
            });
        }
    }
    output.accounted_for(found)
}

pub(super) fn prettier(survey: &Survey) -> Vec<Inspection> {
    let each = survey.uses(&PRETTIER).into_iter().filter_map(|used| {
        let mut used = survey.as_called(used);
        // Settings alone do not show that documents and data are formatted too.
        let is_data = |path: &str| is_of(path, &["json", "md", "yaml", "yml", "html"]);
        used.files
            .retain(|path| !is_data(path) || !used.calls.is_empty() && !path.contains("-lock."));
        let flags = pattern!("^--(no-(semi|bracket-spacing)|(jsx-)?single-quote|use-tabs)$");
        let valued =
            pattern!("^--(config|ignore-path|(print|tab)-width|trailing-comma|arrow-parens)$");
        let mut options = calls::options(&used.calls, flags, valued);
        // It reads only the list in its working folder.
        let listed = upwards(used.folder).find(|at| has(survey.snapshot, at, ".prettierignore"));
        if let Some(above) = listed.filter(|at| *at != used.folder) {
            options.push(format!(
                "--ignore-path={}",
                seen_from(used.folder, &join(above, ".prettierignore"))
            ));
        }
        let job = Job::Format(Vec::new());
        Inspection::of("prettier", &used, &["--write", "--ignore-unknown"], job)
            .with(options)
            .on(survey, &used.files)
    });
    each.collect()
}
