//! Content ids, computed as git computes them.

use std::fmt;
use std::io::{self, Read};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::digest::{Digest, DynDigest};

/// A git object id.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ContentId {
    bytes: [u8; 32],
    length: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum EntryKind {
    File,
    Executable,
    /// Its content is the link's target.
    Symlink,
    /// Its id is a commit of another repository, and its content is empty.
    Submodule,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entry {
    pub id: ContentId,
    pub kind: EntryKind,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum ObjectFormat {
    #[default]
    Sha1,
    Sha256,
}

impl ContentId {
    fn from_digest(digest: &[u8]) -> Self {
        let mut bytes = [0; 32];
        bytes[..digest.len()].copy_from_slice(digest);
        Self { bytes, length: digest.len() as u8 }
    }

    pub(crate) fn from_hex(digits: impl AsRef<[u8]>) -> Option<Self> {
        let digits = digits.as_ref();
        let length = [20, 32].into_iter().find(|length| length * 2 == digits.len())?;
        let mut bytes = [0; 32];
        hex::decode_to_slice(digits, &mut bytes[..length]).ok()?;
        Some(Self { bytes, length: length as u8 })
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }
}

impl fmt::Display for ContentId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&hex::encode(self.as_bytes()))
    }
}

impl fmt::Debug for ContentId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Serialize for ContentId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for ContentId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_hex(String::deserialize(deserializer)?)
            .ok_or_else(|| serde::de::Error::custom("expected 40 or 64 hexadecimal digits"))
    }
}

impl EntryKind {
    /// Executable or not.
    pub fn is_file(self) -> bool {
        matches!(self, Self::File | Self::Executable)
    }

    pub(crate) fn from_mode(mode: &[u8]) -> Self {
        match mode {
            b"100755" => Self::Executable,
            b"120000" => Self::Symlink,
            b"160000" => Self::Submodule,
            _ => Self::File,
        }
    }

    pub(crate) fn mode(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Symlink => "120000",
            Self::Submodule => "160000",
        }
    }
}

impl ObjectFormat {
    fn start(self, kind: &str, size: u64) -> Box<dyn DynDigest> {
        let mut hasher: Box<dyn DynDigest> = match self {
            Self::Sha1 => Box::new(sha1::Sha1::new()),
            Self::Sha256 => Box::new(sha2::Sha256::new()),
        };
        hasher.update(format!("{kind} {size}\0").as_bytes());
        hasher
    }

    pub fn object_id(self, kind: &str, bytes: &[u8]) -> ContentId {
        let mut hasher = self.start(kind, bytes.len() as u64);
        hasher.update(bytes);
        ContentId::from_digest(&hasher.finalize())
    }

    pub fn blob_id(self, bytes: &[u8]) -> ContentId {
        self.object_id("blob", bytes)
    }

    pub fn streamed_blob_id(self, source: impl Read, size: u64) -> io::Result<ContentId> {
        let mut hasher = self.start("blob", size);
        let mut source = source.take(size);
        let mut buffer = vec![0; 1 << 16];
        loop {
            match source.read(&mut buffer)? {
                0 => return Ok(ContentId::from_digest(&hasher.finalize())),
                count => hasher.update(&buffer[..count]),
            }
        }
    }
}

/// With their line ends. Only `\n` ends a line, as in git.
pub(crate) fn split_lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').collect()
}

pub(crate) fn with_line_ends(bytes: &[u8], line_end: &str) -> Vec<u8> {
    let mut converted = Vec::with_capacity(bytes.len());
    for line in split_lines(bytes) {
        match line.strip_suffix(b"\r\n").or_else(|| line.strip_suffix(b"\n")) {
            Some(text) => converted.extend(text.iter().chain(line_end.as_bytes())),
            None => converted.extend(line),
        }
    }
    converted
}
