//! Keeps a Maven module's output only while nothing that it was built from has changed. Maven would
//! keep the classes and resources of deleted sources, and run them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use afterpass_protocol::Result;
use afterpass_workspace::write_atomically;

use super::{Site, remove};
use crate::plan::jvm::maven;
use crate::plan::{Plan, Runner, file_name, folders_above, join, text};
use crate::results::pattern;
use crate::reuse::hash;

impl Site<'_> {
    /// With `for_good`, the build starts from nothing and leaves nothing to rely on.
    pub fn remove_maven_output(&self, plan: &Plan, for_good: bool) -> Result<()> {
        if !matches!(plan.runner, Runner::Maven | Runner::Configured) {
            return Ok(());
        }
        let record = self.side.join("maven-inputs.json");
        let last = fs::read(&record).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let last: BTreeMap<String, String> = last.unwrap_or_default();
        let inputs = self.maven_inputs(plan);
        for (module, input) in &inputs {
            let output = join(module, "target");
            if (for_good || last.get(module) != Some(input)) && !self.holds(&output) {
                remove(&self.root.join(output))?;
            }
        }
        if for_good || inputs.is_empty() {
            return remove(&record);
        }
        write_atomically(&record, &serde_json::to_vec(&inputs).unwrap_or_default())
    }

    /// For each module, a hash of its files, those of the modules that it names, and the settings.
    fn maven_inputs(&self, plan: &Plan) -> BTreeMap<String, String> {
        let poms = self.snapshot.entries().filter(|(path, _)| file_name(path) == "pom.xml");
        let mut files: BTreeMap<&str, String> = poms
            .filter_map(|(path, _)| Some((folders_above(path).next()?, String::new())))
            .collect();
        for (path, entry) in self.snapshot.entries() {
            let module = folders_above(path).find(|folder| files.contains_key(folder));
            if let Some(listing) = module.and_then(|module| files.get_mut(module)) {
                listing.push_str(&format!("{path} {}\n", entry.id));
            }
        }
        let hashes: BTreeMap<&str, String> =
            files.iter().map(|(&module, listing)| (module, hash(listing))).collect();
        let artifacts: Vec<_> =
            files.keys().map(|&it| (it, maven::artifact(self.snapshot, it))).collect();
        let named_by = |module: &str| -> Vec<&str> {
            let pom = text(self.snapshot, module, "pom.xml");
            let pom = pattern!(r"(?s)<dependencyManagement>.*?</dependencyManagement>")
                .replace_all(&pom, "");
            let names: BTreeSet<String> = maven::artifacts(&pom).into_iter().collect();
            // A name with a property in it may be any.
            let is_open = names.iter().any(|name| name.contains('$'));
            let is_named = |name: &String| is_open || name.contains('$') || names.contains(name);
            artifacts
                .iter()
                .filter(|(_, name)| name.as_ref().is_none_or(is_named))
                .map(|it| it.0)
                .collect()
        };
        let edges: BTreeMap<&str, Vec<&str>> = files.keys().map(|&it| (it, named_by(it))).collect();
        // Filters choose tests, and change no class.
        let is_setting =
            |word: &&String| !pattern!(r"^-D(test|(surefire\.)?failIfNo\w+)=").is_match(word);
        let settings =
            format!("{:?}{:?}", Vec::from_iter(plan.command.iter().filter(is_setting)), plan.env);
        let input = |module: &str| {
            let (mut used, mut waiting) = (BTreeSet::from([module]), vec![module]);
            while let Some(user) = waiting.pop() {
                waiting.extend(edges[user].iter().copied().filter(|&other| used.insert(other)));
            }
            hash(&String::from_iter(used.iter().map(|&it| &*hashes[it]).chain([&*settings])))
        };
        files.keys().map(|&module| (module.to_owned(), input(module))).collect()
    }
}
