//! JSON-RPC messages as a language server frames them.

use std::io::{BufRead, Write};

use serde_json::Value;

use crate::Result;

pub fn write(output: &mut impl Write, mut message: Value) -> Result {
    message["jsonrpc"] = "2.0".into();
    let body = message.to_string();
    Ok(output.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?)
}

pub fn read(input: &mut impl BufRead) -> Result<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        if input.read_line(&mut header)? == 0 {
            return Err("the language server has ended".into());
        }
    }
    let length = header.lines().find_map(|line| line.strip_prefix("Content-Length: "));
    let mut body = vec![0; length.ok_or("a message has no length")?.parse()?];
    input.read_exact(&mut body)?;
    Ok(serde_json::from_slice(&body)?)
}
