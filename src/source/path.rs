//! Paths as text. They are bytes, because a file may name another in any code page.

use std::io;
use std::path::{Path, PathBuf};
use unicode_normalization::UnicodeNormalization;

/// Makes separators single forward slashes and folds `.` and `..`. Leading `..` parts stay.
pub(crate) fn normalize(path: &[u8]) -> Vec<u8> {
    let is_separator = |byte: &u8| matches!(byte, b'/' | b'\\');
    let rooted = path.first().is_some_and(is_separator);
    let mut parts: Vec<&[u8]> = Vec::new();
    for part in path.split(is_separator) {
        match part {
            b"" | b"." => {}
            b".." if parts.last().is_some_and(|&last| last != b"..") => _ = parts.pop(),
            b".." if rooted => {}
            _ => parts.push(part),
        }
    }
    [if rooted { &b"/"[..] } else { b"" }, &parts.join(&b'/')].concat()
}

/// Whether a normalised path starts with a slash, a drive letter or a scheme.
pub(crate) fn is_absolute(path: &[u8]) -> bool {
    let word = path.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
    let drive = word == 1 && path[0].is_ascii_alphabetic() && path[1..].starts_with(b":");
    path.starts_with(b"/") || drive || word > 1 && path[word..].starts_with(b":/")
}

pub(crate) fn leaves_root(path: &[u8]) -> bool {
    is_absolute(path) || path == b".." || path.starts_with(b"../")
}

/// A normalised path without the leading parts that take it out of the root.
pub(crate) fn confined(mut path: &[u8]) -> &[u8] {
    while leaves_root(path) {
        let end_of_part = memchr::memchr2(b'/', b':', path);
        path = end_of_part.map_or(b"", |end| &path[end + 1..]);
    }
    path
}

/// Splits a normalised path into its folder and its last part.
pub(crate) fn split(path: &[u8]) -> (&[u8], &[u8]) {
    match memchr::memrchr(b'/', path) {
        Some(slash) => (&path[..slash.max(1)], &path[slash + 1..]),
        None => (b"", path),
    }
}

/// Splits a path at the last dot of its last part. The ending lacks the dot, and may be empty.
pub(crate) fn split_ending(path: &[u8]) -> (&[u8], &[u8]) {
    match memchr::memrchr3(b'.', b'/', b'\\', path) {
        Some(dot) if path[dot] == b'.' => (&path[..dot], &path[dot + 1..]),
        _ => (path, b""),
    }
}

pub(crate) fn join(folder: &[u8], path: &[u8]) -> Vec<u8> {
    match folder {
        b"" => path.to_vec(),
        b"/" => [folder, path].concat(),
        _ => [folder, b"/", path].concat(),
    }
}

/// The form in which two names are equal if only letter case and composition set them apart.
pub(crate) fn fold(name: &[u8]) -> Vec<u8> {
    match str::from_utf8(name) {
        Ok(text) if !text.is_ascii() => text.to_lowercase().nfc().collect::<String>().into_bytes(),
        _ => name.to_ascii_lowercase(),
    }
}

/// A path as UTF-8 with composed letters.
pub(crate) fn display(path: &[u8]) -> String {
    let text = String::from_utf8_lossy(path);
    if text.is_ascii() { text.into_owned() } else { text.nfc().collect() }
}

#[cfg(unix)]
pub(crate) fn to_native(path: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(path).into()
}

#[cfg(not(unix))]
pub(crate) fn to_native(path: &[u8]) -> PathBuf {
    String::from_utf8_lossy(path).replace('/', std::path::MAIN_SEPARATOR_STR).into()
}

/// The way from a root on disk down to the folder of a file, or `None` if the file lies elsewhere.
pub fn folder_within(root: &Path, file: &Path) -> io::Result<Option<PathBuf>> {
    // An empty path is the current folder.
    let resolve = |path: &Path| Path::new(".").join(path).canonicalize();
    let (root, folder) = (resolve(root)?, resolve(file.parent().unwrap_or(Path::new("")))?);
    Ok(folder.strip_prefix(root).ok().map(Path::to_owned))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dots_and_separators_fold_as_text() {
        for (written, folded) in [
            (r".\a\\b/../c.png", "a/c.png"),
            ("a/../../b", "../b"),
            ("../../a", "../../a"),
            ("/../a", "/a"),
            (r"C:\x\y", "C:/x/y"),
        ] {
            assert_eq!(normalize(written.as_bytes()), folded.as_bytes());
        }
    }

    #[test]
    fn drives_and_schemes_are_absolute_but_a_colon_in_a_name_is_not() {
        assert!(["/a", "C:/a", "c:a", "https:/a"].iter().all(|path| is_absolute(path.as_bytes())));
        assert!(!["a/b:c", "rig:skin.png", ""].iter().any(|path| is_absolute(path.as_bytes())));
    }
}
