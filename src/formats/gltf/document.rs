//! The container, the JSON, and what the file requires of a reader.

use crate::error::{Error, Place, Result};
use crate::formats::job::Job;
use crate::formats::text::UTF8_MARK;
use crate::memory;
use byteorder::{ByteOrder, LittleEndian};
use gltf_json::{Extras, Index, Root};
use serde_json::Value;

const EXTENSIONS: [&str; 8] = [
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    "MSFT_texture_dds",
];

/// Also returns the binary chunk.
pub(super) fn parse<'a>(bytes: &'a [u8], job: &mut Job) -> Result<(Root, Option<&'a [u8]>)> {
    let (text, binary) = if bytes.starts_with(b"glTF") { chunks(bytes)? } else { (bytes, None) };
    let text = text.strip_prefix(UTF8_MARK).unwrap_or(text);
    let text = &text[..text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    let place = |error: serde_json::Error| {
        let fault = Error::malformed(format!("the glTF document is invalid: {error}"));
        if text.len() == bytes.len() { fault.at_line(error.line() as u64) } else { fault }
    };
    memory::claim(parsed_size(text))?;
    let root =
        Root::from_slice(text).or_else(|error| reparse(text)?.ok_or_else(|| place(error)))?;
    check_version(&root.asset.version)?;
    if let Some(least) = root.asset.min_version.as_ref().filter(|it| *it != "2.0") {
        return Err(Error::unsupported(format!(
            "the file needs glTF {least}; version 2.0 is read"
        )));
    }
    if let Some(name) =
        root.extensions_required.iter().find(|it| !EXTENSIONS.contains(&it.as_str()))
    {
        return Err(Error::unsupported(format!(
            "the file requires the extension {name}, which meshbuf lacks"
        )));
    }
    for name in root.extensions_used.iter().filter(|it| !EXTENSIONS.contains(&it.as_str())) {
        job.warn("extensions", Place::Whole, format!("the extension {name} is ignored"));
    }
    Ok((root, binary))
}

/// Each JSON object becomes a struct of some hundred bytes, and each other value one of up to 72.
fn parsed_size(text: &[u8]) -> usize {
    let count = |byte| memchr::memchr_iter(byte, text).count();
    (3 * text.len())
        .saturating_add(count(b'{').saturating_mul(1024))
        .saturating_add(count(b',').saturating_mul(144))
}

fn check_version(version: &str) -> Result<()> {
    match version.split('.').next() {
        Some("2") => Ok(()),
        _ => Err(Error::unsupported(format!("this is glTF {version}; version 2 is read"))),
    }
}

/// For a document that the crate refuses: tells another version from a fault, and allows what the
/// specification does.
fn reparse(text: &[u8]) -> Result<Option<Root>> {
    let Ok(Value::Object(mut document)) = serde_json::from_slice(text) else { return Ok(None) };
    match document.get("asset").map(|asset| &asset["version"]) {
        Some(Value::String(version)) => check_version(version)?,
        Some(Value::Number(version)) => check_version(&version.to_string())?,
        _ if document.get("meshes").is_some_and(Value::is_object) => check_version("1")?,
        Some(_) => {}
        None => {
            return Err(Error::unsupported(
                "this is JSON, but no glTF document: it has no \"asset\"",
            ));
        }
    }
    for (key, value) in &mut document {
        for item in value.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
            if key == "scenes" {
                item.entry("nodes").or_insert(Value::Array(Vec::new()));
            }
            // An extension may aim a channel at something other than a node.
            let channels = item.get_mut("channels").and_then(Value::as_array_mut);
            channels.into_iter().for_each(|all| all.retain(|it| !it["target"]["node"].is_null()));
        }
    }
    Ok(Root::from_str(&Value::Object(document).to_string()).ok())
}

fn chunks(file: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let span = |at: usize, size: usize| {
        let end = at.saturating_add(size);
        let cut = || {
            Error::malformed(format!("the file is cut: it has {} bytes of {end}", file.len()))
                .at_byte(file.len())
        };
        file.get(at..end).ok_or_else(cut)
    };
    let word = |at| span(at, 4).map(|bytes| LittleEndian::read_u32(bytes) as usize);
    check_version(&word(4)?.to_string()).map_err(|error| error.at_byte(4))?;
    let (size, mut at, mut found) = (span(0, word(8)?)?.len(), 12, Vec::new());
    while at + 8 <= size {
        found.push((span(at + 4, 4)?, span(at + 8, word(at)?)?));
        at += 8 + word(at)?;
    }
    let chunk = |kind: &[u8]| found.iter().find(|it| it.0 == kind).map(|it| it.1);
    let text =
        chunk(b"JSON").ok_or_else(|| Error::malformed("the file has no JSON chunk").at_byte(12))?;
    Ok((text, chunk(b"BIN\0")))
}

pub(super) fn item<'a, T>(all: &'a [T], index: Index<T>, name: &str) -> Result<&'a T> {
    let missing =
        || Error::malformed(format!("{name}[{index}] does not exist; there are {}", all.len()));
    all.get(index.value()).ok_or_else(missing)
}

/// One value of an object's extras, or null.
pub(super) fn extra(extras: &Extras, key: &str) -> Value {
    let parsed = extras.as_ref().and_then(|raw| serde_json::from_str::<Value>(raw.get()).ok());
    parsed.and_then(|mut all| all.get_mut(key).map(Value::take)).unwrap_or_default()
}
