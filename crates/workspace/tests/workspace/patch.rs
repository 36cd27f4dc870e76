//! Patches, as judged by `git apply`.

use afterpass_workspace::{Snapshot, unified_diff};
use proptest::prelude::*;

use crate::project::{Project, edited, seeded};
use crate::snapshots::ODD_NAMES;

/// Applies the patch to `project`, which must then equal `target`.
fn assert_patches_into(project: &Project, target: &Snapshot) {
    project.write("../patch", unified_diff(&project.snapshot(), target).unwrap());
    project.git("apply --allow-empty ../patch");
    assert_eq!(project.snapshot().tree_id(), target.tree_id());
}

#[test]
fn a_patch_reads_like_gits() {
    let before = edited(&Snapshot::default(), &[("a", Some("1\n2\n3\n4\n5\n6"))]);
    let after = edited(&before, &[("a", Some("1\n2\n3\n4\n6"))]);
    let expected = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -2,5 +2,4 @@\n 2\n 3\n 4\n-5\n 6\n\
                    \\ No newline at end of file\n";
    assert_eq!(unified_diff(&before, &after).unwrap(), expected);
    assert_eq!(unified_diff(&before, &before).unwrap(), "");
}

#[test]
fn every_kind_of_difference_applies() {
    let names = ["gone", "latin", "binary", "mode", "link", "emptied"];
    let files: Vec<_> = names.iter().chain(&ODD_NAMES).map(|&name| (name, "old\n")).collect();
    let project = Project::new(&files);
    let target = project.cloned("target", "");
    ODD_NAMES.iter().for_each(|name| target.write(name, "new\r\nlone\rreturn"));
    ["gone", "link"].iter().for_each(|name| target.remove(name));
    target.link("link", "mode");
    target.set_mode("mode", 0o755);
    target.write("latin", b"caf\xE9\n");
    target.write("binary", (0..=255).collect::<Vec<u8>>());
    target.write("new/binary", [0]);
    target.write("emptied", "");
    target.write("new/empty file", "");
    let original = project.change(crate::project::commit("HEAD")).head;
    assert_patches_into(&project, &target.snapshot());
    assert_patches_into(&project, &original);
}

proptest! {
    #![proptest_config(seeded(2))]

    #[test]
    fn random_edits_apply(pairs in prop::collection::vec(["([abc]\r?\n){0,30}a?"; 2], 60)) {
        let project = Project::new(&[]);
        let mut target = Snapshot::default();
        for (number, [old, new]) in pairs.iter().enumerate() {
            project.write(&number.to_string(), old);
            target = edited(&target, &[(&number.to_string(), Some(new))]);
        }
        assert_patches_into(&project, &target);
    }
}
