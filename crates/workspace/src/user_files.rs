//! Reads the files that people write or bring: settings, labels and reports.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use afterpass_protocol::{Error, ErrorKind, Result};

use crate::{Snapshot, Text};

/// For settings, dismissals, calibrations and labels.
pub const SETTINGS_MIB: u64 = 16;
/// For Afterpass's own reports and packets, which hold a diff.
pub const REPORT_MIB: u64 = 128;

/// It may be a pipe.
pub fn read_at_most(path: &Path, mebibytes: u64) -> io::Result<Vec<u8>> {
    let (file, most, mut bytes) = (File::open(path)?, mebibytes << 20, Vec::new());
    if file.metadata()?.len() > most || file.take(most + 1).read_to_end(&mut bytes)? as u64 > most {
        let why = format!("it is larger than {mebibytes} MiB");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, why));
    }
    Ok(bytes)
}

impl Snapshot {
    pub fn read_settings(&self, path: &str) -> Result<Vec<u8>> {
        if self.size(path)? > SETTINGS_MIB << 20 {
            let cause = format!("{path} is larger than {SETTINGS_MIB} MiB");
            return Err(Error::new(ErrorKind::Configuration, cause, "Shorten it, or delete it."));
        }
        self.read(path)
    }
}

/// UTF-8 or UTF-16, without a byte order mark or carriage returns. The error is a line.
pub fn decode_settings(bytes: &[u8]) -> Result<String, u32> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, rest) = bytes.as_chunks();
        let units: Vec<_> = pairs.iter().copied().map(unit).collect();
        String::from_utf16(&units).ok().filter(|_| rest.is_empty()).ok_or(1)
    };
    let text = match bytes {
        [0xFF, 0xFE, ..] | [1..=255, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xFE, 0xFF, ..] | [0, 1..=255, ..] => utf16(bytes, u16::from_be_bytes),
        _ => str::from_utf8(bytes)
            .map(str::to_owned)
            .map_err(|error| line_at(bytes, error.valid_up_to())),
    };
    Ok(text?.trim_start_matches('\u{FEFF}').replace("\r\n", "\n"))
}

/// The same, or else in a one-byte encoding. `None` if it is not text.
pub fn decode_loosely(bytes: &[u8]) -> Option<String> {
    let single_byte = || Some(Text::decode(bytes.to_vec())?.as_str().replace("\r\n", "\n"));
    decode_settings(bytes).ok().or_else(single_byte)
}

pub(crate) fn line_at(bytes: &[u8], offset: usize) -> u32 {
    bytes.iter().take(offset).filter(|&&byte| byte == b'\n').count() as u32 + 1
}
