//! Depfiles, which tell make and ninja what each output was made from.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Target,
    Prerequisite,
}

/// Appends the line for one output.
pub fn add_rule(output: &Path, sources: &[PathBuf], text: &mut Vec<u8>) -> io::Result<()> {
    add_name(output, Role::Target, text)?;
    text.push(b':');
    for source in sources {
        text.push(b' ');
        add_name(source, Role::Prerequisite, text)?;
    }
    text.push(b'\n');
    Ok(())
}

fn add_name(path: &Path, role: Role, text: &mut Vec<u8>) -> io::Result<()> {
    let refusal = || io::Error::other(format!("a depfile cannot hold the name {path:?}"));
    // Make drops a leading `./`, and then takes `~` for a home folder and `-l` for a library.
    let start = path.strip_prefix(".").unwrap_or(path).as_os_str().as_encoded_bytes();
    let is_misread =
        start.starts_with(b"~") || start.starts_with(b"-l") && role == Role::Prerequisite;
    let path = if is_misread { std::path::absolute(path)? } else { path.to_owned() };
    let name = path.as_os_str().as_encoded_bytes();
    // To make, `a(b)` is a member of an archive.
    let is_member = name.ends_with(b")");
    // Make expands wildcards first, even escaped ones, and that undoes the escape of a `%`.
    let has_wildcard = name.iter().any(|byte| b"*?[".contains(byte));
    if is_member || role == Role::Target && has_wildcard && name.contains(&b'%') {
        return Err(refusal());
    }
    for &byte in name {
        match byte {
            b'\\' if cfg!(windows) => text.push(b'/'),
            // Make and ninja have no common way to escape these, and `;` would start a command.
            0..0x20 | b';' | b'=' | b'|' | b'\\' => return Err(refusal()),
            b'$' => text.extend(b"$$"),
            b' ' | b'#' | b':' | b'*' | b'?' | b'[' => text.extend([b'\\', byte]),
            // Only in a target does it make a pattern. Elsewhere, make would keep the backslash.
            b'%' if role == Role::Target => text.extend(b"\\%"),
            _ => text.push(byte),
        }
    }
    Ok(())
}
