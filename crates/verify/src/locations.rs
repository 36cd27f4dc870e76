//! Paths as configurations and tools spell them.

use afterpass_syntax::Names;

const INSTALLED: Names = Names("node_modules site-packages dist-packages .cargo .yarn");

/// Without `.` and `..`. `None` if it leads above where it starts.
pub(crate) fn normal(path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// Whether it lies where a package manager puts dependencies.
pub(crate) fn is_installed(path: &str) -> bool {
    path.split('/').any(|part| INSTALLED.has(part))
}
