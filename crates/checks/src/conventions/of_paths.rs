//! The choices that a file's path makes: the case of its name, and a test's name and place.

use afterpass_index::habits::{Case, Sighting, Topic};
use afterpass_index::{Document, paths};
use afterpass_syntax::{Names, Span};

pub const BESIDE: &str = "beside";
pub const INLINE: &str = "inline";
/// Around the subject's name, before the extension.
const TEST_NAMES: [&str; 10] = [
    "test_*", "*_test", "*_tests", "*.test", "*.spec", "*_spec", "*Tests", "*Test", "*Spec",
    "Test*",
];
const TEST_FOLDERS: Names = Names("test tests __tests__ spec specs");

/// The group and the value.
pub fn choice(topic: Topic, path: &str, has_tests: bool) -> Option<(&str, String)> {
    let (stem, extension) = paths::file_name(path).rsplit_once('.')?;
    let is_test = has_tests && paths::is_test(path);
    match topic {
        Topic::FileCase if !stem.ends_with("-info") => {
            let name = test_name(stem).map_or(stem, |it| it.1);
            let name = name.split('.').next()?;
            // In these languages a module's name is code, and one word shows its case too.
            let is_plain =
                matches!(extension, "rs" | "py") && name.bytes().all(|it| it.is_ascii_lowercase());
            Some((extension, Case::of(name).or(is_plain.then_some(Case::Snake))?.name().to_owned()))
        }
        Topic::TestName if is_test && extension != "rs" => {
            Some(("", test_name(stem)?.0.to_owned()))
        }
        Topic::TestPlace if extension == "rs" && has_tests && test_folder(path).is_none() => {
            let is_apart = matches!(stem, "test" | "tests") || test_name(stem).is_some();
            Some(("", if is_apart { BESIDE } else { INLINE }.to_owned()))
        }
        Topic::TestPlace if is_test && extension != "rs" => {
            if let Some(folder) =
                test_folder(path).filter(|it| extension == "py" && it.starts_with("src/"))
            {
                return Some(("", format!("src/**/{}/", paths::file_name(folder))));
            }
            // End-to-end tests and the like have a place of their own.
            let is_special = paths::is_under(path, Names("e2e *-tests *_tests benches"))
                && test_folder(path).is_none();
            let place = test_folder(path)
                .map_or(BESIDE.to_owned(), |it| format!("{}/", paths::file_name(it)));
            (!is_special)
                .then(|| ("", if place.ends_with("Test/") { "test/".to_owned() } else { place }))
        }
        _ => None,
    }
}

pub fn sighting(topic: Topic, document: &Document) -> Option<Sighting> {
    if topic < Topic::FileCase {
        return None;
    }
    let has_tests = document.sightings().iter().any(|it| it.topic == Topic::Tests);
    let (group, value) = choice(topic, &document.path, has_tests)?;
    let span = Span::new(0, document.text.line(1).len());
    Some(Sighting {
        topic,
        group: group.to_owned(),
        value,
        span,
        in_test: topic != Topic::FileCase,
    })
}

/// The pattern that a file's stem follows, and the subject in it.
pub fn test_name(stem: &str) -> Option<(&'static str, &str)> {
    TEST_NAMES.into_iter().find_map(|pattern| {
        let (start, end) = pattern.split_once('*')?;
        Some((pattern, stem.strip_prefix(start)?.strip_suffix(end).filter(|it| !it.is_empty())?))
    })
}

/// The outermost one around `path`, a Kotlin source set such as `jvmTest` included.
pub fn test_folder(path: &str) -> Option<&str> {
    let mut folders = path
        .match_indices('/')
        .map(|(end, _)| &path[..end])
        .take_while(|it| !it.ends_with("/java") && !it.ends_with("/kotlin"));
    folders.find(|it| TEST_FOLDERS.has(paths::file_name(it)) || it.ends_with("Test"))
}
