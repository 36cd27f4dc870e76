//! The answer to `api`: a dependency's symbol, with its signatures and its source.

use std::sync::Arc;

use afterpass_index::{Document, Symbol, paths};
use afterpass_protocol::{Api, ApiKind, ApiOrigin, Error, ErrorKind, Result, SCHEMA_VERSION};
use afterpass_syntax::{Depth, Family, Language};
use afterpass_workspace::{Text, nearest};

use crate::answer::{Answer, Home, Item, Shelf};
use crate::project::{Libraries, Unit, manifests, upwards};
use crate::{jvm, symbols};

const MOST_MODULES: usize = 40;
const MOST_LINES: usize = 200;
const MOST_MEMBERS: usize = 300;

/// `from` is a file or a folder of the project. Its own module is asked first, and then those below it.
pub fn describe(libraries: &Libraries<'_>, typed: &str, from: &str) -> Result<Api> {
    let typed = typed.trim().trim_end_matches("()");
    let refuse = |cause: String, remedy: &str| Error::new(ErrorKind::Usage, cause, remedy);
    if typed.is_empty()
        || typed.contains("..")
        || typed.starts_with(['/', '.'])
        || typed.contains(char::is_whitespace)
    {
        return Err(refuse(
            format!("`{typed}` is not the name of a dependency's symbol"),
            "Write it as code imports it, like `requests.Session.get` or `serde_json::from_str`.",
        ));
    }
    let mut failure = None;
    for (family, folder) in modules(libraries, from) {
        let shelf = libraries.shelf(family, &folder);
        for (module, names) in shelf.readings(typed) {
            let (rank, error) = match shelf
                .find(&module, &Vec::from_iter(names.iter().map(String::as_str)))
            {
                Answer::Found(item) if !matches!(item.home, Home::JvmPackage) => {
                    return Ok(api(libraries, &*shelf, &item));
                }
                Answer::Lacks { holder, name, names } => {
                    let remedy = nearest(&name, names.iter().map(String::as_str)).map_or(
                        format!("`afterpass api {}` lists what it has.", holder.name),
                        |it| format!("Did you mean `{it}`?"),
                    );
                    (
                        3,
                        refuse(
                            format!(
                                "{} of {} has no `{name}`",
                                holder.name,
                                holder.package.title()
                            ),
                            &remedy,
                        ),
                    )
                }
                _ if let Some(fault) = shelf.faults().first() => {
                    (2, refuse(format!("`{typed}` could not be read: {fault}"), "Then ask again."))
                }
                Answer::Unknown(Some(why)) => (
                    1,
                    refuse(
                        format!("`{typed}` was not found: {why}"),
                        "Ask for what holds it, or install it and ask again.",
                    ),
                ),
                _ => continue,
            };
            failure.take_if(|it: &mut (u8, Error)| it.0 < rank);
            failure.get_or_insert((rank, error));
        }
    }
    let absent = || {
        refuse(
            format!("no installed dependency has `{typed}`"),
            "Write it as code imports it, with its package. For the project's own symbols, use `afterpass refs`.",
        )
    };
    Err(failure.map_or_else(absent, |it| it.1))
}

fn modules(libraries: &Libraries<'_>, from: &str) -> Vec<(Family, String)> {
    let snapshot = libraries.snapshot();
    if let Some(language) = Language::of_path(from) {
        return vec![(language.family, paths::folder(from).to_owned())];
    }
    let of_manifest = |path: &str| {
        Family::ALL.into_iter().find(|it| manifests(*it).contains(&paths::file_name(path)))
    };
    let mut found = Vec::from_iter(
        snapshot
            .entries()
            .filter_map(|(path, _)| Some((of_manifest(path)?, paths::folder(path).to_owned()))),
    );
    let is_above = |folder: &str| upwards(from).any(|it| it == folder);
    found.retain(|it| {
        is_above(&it.1)
            || upwards(&it.1).any(|it| it == from) && !paths::is_vendored(&format!("{}/", it.1))
    });
    found.sort_by_key(|it| (!is_above(&it.1), it.1.len().abs_diff(from.len())));
    found.truncate(MOST_MODULES);
    // Code without a manifest still has its standard library, and perhaps an environment.
    let spoken = Family::ALL.into_iter().filter(|family| {
        snapshot.entries().any(|it| Language::of_path(it.0).is_some_and(|it| it.family == *family))
    });
    found.extend(spoken.map(|it| (it, from.to_owned())));
    found
}

fn api(libraries: &Libraries<'_>, shelf: &dyn Shelf, item: &Item) -> Api {
    let mut api = Api {
        schema_version: SCHEMA_VERSION,
        symbol: item.name.clone(),
        kind: item.kind,
        package: item.package.name.clone(),
        version: item.package.version.clone(),
        file: item.package.location.to_string_lossy().into_owned(),
        line: None,
        signatures: item.signatures.iter().map(|it| it.text.clone()).collect(),
        deprecated: item.deprecation.clone(),
        members: Vec::new(),
        source: String::new(),
        origin: ApiOrigin::Source,
        not_verified: Vec::new(),
    };
    api.signatures.dedup();
    match &item.home {
        Home::Symbols(symbols) => {
            let path = &symbols[0].document.path;
            api.file.clone_from(path);
            api.origin = if path.ends_with(".pyi") || path.contains(".d.") {
                ApiOrigin::Declarations
            } else {
                ApiOrigin::Source
            };
            quote(&mut api, symbols);
        }
        Home::Class(class, member) => {
            let unit = Unit {
                machine: libraries.machine(),
                snapshot: libraries.snapshot(),
                folder: String::new(),
            };
            match jvm::source(&unit, class) {
                Ok((file, text, origin)) => {
                    let name = member
                        .as_deref()
                        .unwrap_or(item.name.rsplit('.').next().unwrap_or_default());
                    let document = Text::decode(text.into())
                        .and_then(|it| Document::parse(&file, it, Depth::Full).ok())
                        .map(Arc::new);
                    let owner = class.name.rsplit(['/', '$']).next();
                    let is_it = |it: &Symbol| {
                        it.name() == name
                            && if member.is_some() {
                                it.parent().is_some_and(|it| Some(it.name()) == owner)
                            } else {
                                it.kind().is_type()
                            }
                    };
                    quote(
                        &mut api,
                        &Vec::from_iter(document.iter().flat_map(Symbol::all_in).filter(is_it)),
                    );
                    api.origin = origin;
                }
                Err(why) => api
                    .not_verified
                    .push(format!("Its source: there is no sources JAR, and {why}.")),
            }
            if api.source.is_empty() {
                api.origin = ApiOrigin::Bytecode;
            }
        }
        Home::Path(path) | Home::Module(path, ..) => api.file = path.to_string_lossy().into_owned(),
        Home::JvmPackage => {}
    }
    if matches!(item.kind, ApiKind::Module | ApiKind::Type) {
        // No symbol is called so, and the answer lists those that there are.
        api.members = match (shelf.member(item, "Afterpass0"), &item.home) {
            (Answer::Lacks { names, .. }, _) => names,
            (_, Home::Symbols(symbols)) => {
                symbols.iter().flat_map(Symbol::members).map(|it| it.name().to_owned()).collect()
            }
            (_, Home::Path(path) | Home::Module(path, ..)) => {
                let files = [path.clone(), path.join("__init__.py"), path.with_extension("py")];
                let document =
                    files.iter().filter(|it| it.is_file()).find_map(|it| crate::disk::document(it));
                document.map(|it| symbols::names_in(&it, Default::default())).unwrap_or_default()
            }
            _ => Vec::new(),
        };
        api.members.retain(|it| !it.is_empty() && !it.starts_with('_'));
        api.members.sort();
        api.members.dedup();
        let more = api.members.len().saturating_sub(MOST_MEMBERS);
        api.members.truncate(MOST_MEMBERS);
        api.not_verified.extend((more > 0).then(|| format!("{more} more members are not listed.")));
    }
    if item.package.is_doubtful && !matches!(&*item.package.name, "JDK" | "Go" | "Python") {
        api.not_verified.push("Whether this is the version that the project runs with: it was not installed for it, or its manifest asks for another.".to_owned());
    }
    api
}

fn quote(api: &mut Api, symbols: &[Symbol]) {
    let texts = Vec::from_iter(symbols.iter().map(|it| it.document.slice(symbols::extent(it))))
        .join("\n\n");
    let indentation = texts.len() - texts.trim_start_matches([' ', '\t']).len();
    let lines = Vec::from_iter(
        texts.lines().map(|it| it.strip_prefix(&texts[..indentation]).unwrap_or(it)),
    );
    api.line = symbols.first().map(Symbol::line);
    api.source = lines[..lines.len().min(MOST_LINES)].join("\n");
    let more = lines.len().saturating_sub(MOST_LINES);
    api.not_verified
        .extend((more > 0).then(|| {
            format!("{more} more lines of its source are not shown; ask for one member.")
        }));
}
