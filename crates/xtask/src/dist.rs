//! What people install without Rust: an archive, and a wheel for pipx.

use std::env::consts::{ARCH, OS};
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::{Result, binary, succeed, workspace_root};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/afterpass"),
    ("zsh", "share/zsh/site-functions/_afterpass"),
    ("fish", "share/fish/vendor_completions.d/afterpass.fish"),
];

/// Builds an archive and a wheel for this machine, in target/dist
#[derive(clap::Parser)]
pub struct Options {
    #[command(flatten)]
    binary: binary::Choice,
}

pub fn run(options: &Options) -> Result {
    let (binary, output) = (options.binary.path()?, workspace_root().join("target/dist"));
    let (staging, name) = (tempfile::tempdir()?, format!("afterpass-{VERSION}-{ARCH}-{OS}"));
    let prefix = staging.path().join(&name);
    lay_out(&binary, &prefix)?;
    fs::create_dir_all(&output)?;

    let archive = output.join(format!("{name}.tar.gz"));
    succeed(Command::new("tar").arg("-czf").arg(&archive).arg(&name).current_dir(staging.path()))?;
    let tag = format!("py3-none-{}", platform()?);
    let wheel = output.join(format!("afterpass-{VERSION}-{tag}.whl"));
    write_wheel(&prefix, &tag, &wheel)?;
    println!("{}\n{}", archive.display(), wheel.display());
    Ok(())
}

/// As under `/usr/local`.
fn lay_out(binary: &Path, prefix: &Path) -> Result {
    let place = |path: &str| -> Result<_> {
        let path = prefix.join(path);
        fs::create_dir_all(path.parent().unwrap_or(prefix))?;
        Ok(path)
    };
    fs::copy(binary, place("bin/afterpass")?)?;
    for file in ["README.md", "LICENSE"] {
        fs::copy(workspace_root().join(file), place(&format!("share/doc/afterpass/{file}"))?)?;
    }
    for (shell, path) in COMPLETIONS {
        succeed(
            Command::new(binary).args(["completions", shell]).stdout(File::create(place(path)?)?),
        )?;
    }
    succeed(Command::new(binary).arg("man-pages").arg(prefix.join("share/man/man1")))
}

/// Not `manylinux`: the binary needs the C library of the machine that built it, or a newer one.
fn platform() -> Result<String> {
    match (OS, ARCH) {
        ("linux", _) => Ok(format!("linux_{ARCH}")),
        ("macos", "aarch64") => Ok("macosx_11_0_arm64".to_owned()),
        ("macos", _) => Ok(format!("macosx_10_12_{ARCH}")),
        _ => Err(format!("Afterpass has no wheel for {OS}; use `cargo install`").into()),
    }
}

fn write_wheel(prefix: &Path, tag: &str, wheel: &Path) -> Result {
    let (data, about) =
        (format!("afterpass-{VERSION}.data"), format!("afterpass-{VERSION}.dist-info"));
    let metadata = format!(
        "Metadata-Version: 2.1\nName: afterpass\nVersion: {VERSION}\nLicense: MIT\n\
         Summary: Cleans up after a coding agent.\nDescription-Content-Type: text/markdown\n\n{}",
        fs::read_to_string(workspace_root().join("README.md"))?
    );
    let format =
        format!("Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\nTag: {tag}\n");
    let mut files = vec![
        (format!("{data}/scripts/afterpass"), fs::read(prefix.join("bin/afterpass"))?),
        (format!("{about}/METADATA"), metadata.into_bytes()),
        (format!("{about}/WHEEL"), format.into_bytes()),
        (format!("{about}/LICENSE"), fs::read(workspace_root().join("LICENSE"))?),
    ];
    for page in fs::read_dir(prefix.join("share/man/man1"))? {
        let page = page?;
        let path = format!("{data}/data/share/man/man1/{}", page.file_name().display());
        files.push((path, fs::read(page.path())?));
    }
    let line = |(path, bytes): &(String, Vec<u8>)| {
        let hash = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(bytes));
        format!("{path},sha256={hash},{}\n", bytes.len())
    };
    let record = format!("{}{about}/RECORD,,\n", String::from_iter(files.iter().map(line)));
    files.push((format!("{about}/RECORD"), record.into_bytes()));

    let mut zip = ZipWriter::new(File::create(wheel)?);
    for (path, bytes) in files {
        let mode = if path.contains("/scripts/") { 0o755 } else { 0o644 };
        zip.start_file(path, SimpleFileOptions::default().unix_permissions(mode))?;
        zip.write_all(&bytes)?;
    }
    zip.finish()?;
    Ok(())
}
