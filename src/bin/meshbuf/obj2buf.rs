//! `meshbuf obj2buf`: that tool's command line, summary and exit codes.

use crate::{print_error, print_warnings, staging};
use meshbuf::tool::{Obj2buf, Printable};
use meshbuf::{AttributeId, ComponentType, Layout, Model, Pack};
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

const USAGE: &str = "\
Usage: meshbuf obj2buf [flags] IN [OUT]

Writes the buffer that obj2buf would, from any model. OUT is out.bin, or out.inc with -a.

  -p TYPE  positions      [default: float]
  -u TYPE  texture UVs    [default: float]
  -n TYPE  normals        [default: float]
  -t TYPE  tangents       [default: none]
  -i TYPE  indices        [default: short]; none writes three vertices a triangle
  -r       rescale positions to -1..1; -ru uniformly, -rz without a bias, -ruz both
  -o       octahedral normals and tangents
  -g       tangents for a normal map with inverted green
  -s       store the bitangent's sign instead of the bitangent
  -m       write the header
  -b       big endian
  -l       the legacy rule for signed normalised values
  -z       compress with Zstandard
  -a       write hex text, to #include
  -c HEX   replace the options so far with a shortcode

TYPE is byte, ubyte, short, ushort, half, float, int, uint or none.

Example:
  meshbuf obj2buf -p short -u short -n byte -t byte -ru -o -s -m cube.obj cube.bin";

/// The shortcode that the defaults in [`USAGE`] add up to.
const DEFAULT: u32 = 0x80CC_C000;
/// The letter of each bit of a shortcode. `u` and `z` after `-r` are bits 1 and 2.
const SWITCHES: &str = "r__ogsmblza";
const UNIFORM_SCALE: u32 = 0b010;
const NO_BIAS: u32 = 0b100;
/// The letter of each of a shortcode's fields of four bits, which follow the twelve switches.
const FIELDS: &str = "punti";
const POSITIONS: usize = 0;
const TEXCOORDS: usize = 1;
const NORMALS: usize = 2;
const TANGENTS: usize = 3;
const INDICES: usize = 4;
/// How the name of a type starts, and the value that it gives a field.
const TYPE_WORDS: [(&str, u32); 10] = [
    ("n", 0),
    ("x", 0),
    ("b", 1),
    ("ub", 3),
    ("s", 5),
    ("us", 7),
    ("h", 9),
    ("i", 10),
    ("ui", 11),
    ("f", 12),
];
/// The summary's name for each value of a field.
const STORAGE_NAMES: [&str; 13] = [
    "N/A",
    "byte",
    "byte",
    "unsigned byte",
    "unsigned byte",
    "short",
    "short",
    "unsigned short",
    "unsigned short",
    "half float",
    "int",
    "unsigned int",
    "float",
];

#[derive(Clone, Copy)]
struct Code(u32);

impl Code {
    fn has(self, letter: char) -> bool {
        SWITCHES.find(letter).is_some_and(|bit| self.0 >> bit & 1 != 0)
    }

    fn storage(self, field: usize) -> usize {
        (self.0 >> (12 + 4 * field) & 15) as usize
    }
}

/// What the command line asks for.
struct Call<'a> {
    code: Code,
    input: &'a Path,
    output: Option<&'a Path>,
}

/// Why the usage is printed instead.
enum Refusal {
    /// Help was asked for, or no input was named.
    Help,
    /// The text says what is wrong.
    Mistake(String),
}

fn parse(mut arguments: &[OsString]) -> Result<Call<'_>, Refusal> {
    let mut code = DEFAULT;
    while let Some(flag) =
        arguments.first().map(|word| word.to_string_lossy()).filter(|word| word.starts_with('-'))
    {
        arguments = &arguments[1..];
        // A value needs the input's name after it.
        let mut value = || {
            arguments
                .get(1)
                .and_then(|_| arguments.split_off_first())
                .map(|word| word.to_string_lossy())
        };
        let letter = flag[1..].chars().next().unwrap_or('_');
        match (letter, FIELDS.find(letter), SWITCHES.find(letter).filter(|_| letter != '_')) {
            ('h' | '?' | '-', ..) => return Err(Refusal::Help),
            ('c', ..) => {
                let text = value().ok_or(Refusal::Mistake("Missing shortcode".to_owned()))?;
                code = hexadecimal(&text);
            }
            ('r', ..) => {
                code |= match &flag[2..] {
                    "u" => 0b011,
                    "z" => 0b101,
                    "uz" | "zu" => 0b111,
                    _ => 0b001,
                }
            }
            (_, Some(field), _) => {
                let word = value().unwrap_or_default();
                let storage = TYPE_WORDS
                    .iter()
                    .find(|(start, _)| word.starts_with(start))
                    .map(|&(_, storage)| storage);
                if storage.is_none() {
                    print_error(format_args!(
                        "Unknown data type for {flag}: {word:?} (treated as none)"
                    ));
                }
                let shift = 12 + 4 * field;
                code = code & !(15 << shift) | storage.unwrap_or(0) << shift;
            }
            (_, _, Some(bit)) => code |= 1 << bit,
            _ => return Err(Refusal::Mistake(format!("Unknown argument: {flag}"))),
        }
    }
    let code =
        Obj2buf::adjust(code).ok_or(Refusal::Mistake("Indices cannot be floats".to_owned()))?;
    let input = arguments.first().ok_or(Refusal::Help)?.as_ref();
    Ok(Call { code: Code(code), input, output: arguments.get(1).map(Path::new) })
}

/// Reads a hexadecimal number as C does, up to the first letter that is no digit.
fn hexadecimal(text: &str) -> u32 {
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text);
    digits
        .chars()
        .map_while(|letter| letter.to_digit(16))
        .fold(0, |value, digit| value << 4 | digit)
}

pub fn run(arguments: &[OsString]) -> ExitCode {
    // A closed pipe must not stop the file from being written.
    let say = |text: &str| _ = writeln!(io::stdout(), "{text}");
    let fail = |what: &str, path: &Path, error: meshbuf::Error| {
        print_error(format_args!("Unable to {what}: {}", path.display()));
        print_error(error);
        ExitCode::FAILURE
    };
    let Call { code, input, output } = match parse(arguments) {
        Ok(parsed) => parsed,
        Err(refusal) => {
            if let Refusal::Mistake(cause) = refusal {
                print_error(cause);
            }
            say(USAGE);
            return ExitCode::FAILURE;
        }
    };
    let output = output.unwrap_or(Path::new(if code.has('a') { "out.inc" } else { "out.bin" }));
    say(&describe_options(code));
    let start = Instant::now();
    let model = Model::load(input, &Obj2buf::load_options());
    let buffer =
        match model.and_then(|model| Obj2buf::new(&model, code.0, &input.to_string_lossy())) {
            Ok(buffer) => buffer,
            Err(error) if error.kind() == meshbuf::ErrorKind::TooLarge => {
                print_error(error);
                return ExitCode::FAILURE;
            }
            Err(error) => return fail("read", input, error),
        };
    print_warnings(&buffer.warnings);
    let (vertices, indices, sizes) =
        (buffer.vertex_count, buffer.index_count, buffer.parts.each_ref().map(Vec::len));
    say(&format!("\nVertices:  {vertices}\nIndices:   {indices}\nTriangles: {}\n", indices / 3));
    say(&format!(
        "Header bytes: {}\nVertex bytes: {}\nIndex bytes:  {}",
        sizes[0], sizes[1], sizes[2]
    ));
    say(&format!(
        "Total bytes:  {}\n\n{}",
        sizes.iter().sum::<usize>(),
        describe_layout(&buffer.layout)
    ));
    let saved =
        staging::get().save(output, |save| save.write_bytes(&wrapped(&buffer.parts, code)?));
    if let Err(error) = saved {
        return fail("write", output, error);
    }
    let [input, output] = [input, output]
        .map(|path| Printable(&path.file_name().unwrap_or_default().to_string_lossy()).to_string());
    say(&format!(
        "Source file: {input}\nDestination: {output}\nTotal time:  {}ms",
        start.elapsed().as_millis()
    ));
    ExitCode::SUCCESS
}

/// The file's bytes: the parts end to end, then compressed and spelt as hex text if that is asked
/// for.
fn wrapped(parts: &[Vec<u8>], code: Code) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(parts.iter().map(Vec::len).sum())?;
    for part in parts {
        bytes.extend_from_slice(part);
    }
    if code.has('z') {
        bytes = zstd::bulk::compress(&bytes, 22)?;
    }
    if !code.has('a') {
        return Ok(bytes);
    }
    let mut text = Vec::new();
    text.try_reserve_exact("0x00, ".len() * bytes.len())?;
    for (byte, count) in bytes.iter().zip(1..) {
        write!(
            text,
            "0x{byte:02X},{}",
            if count % 12 == 0 || count == bytes.len() { '\n' } else { ' ' }
        )?;
    }
    Ok(text)
}

/// The summary of the options, in obj2buf's words.
fn describe_options(code: Code) -> String {
    let stored = |field: usize, notes: &[(bool, &str)]| {
        let notes: Vec<_> = notes
            .iter()
            .filter(|&&(applies, _)| applies && code.storage(field) != 0)
            .map(|&(_, note)| note)
            .collect();
        let name = STORAGE_NAMES[code.storage(field)];
        if notes.is_empty() { name.to_owned() } else { format!("{name} ({})", notes.join(", ")) }
    };
    let choice = |letter, off, on| if code.has(letter) { on } else { off };
    let uniform = if code.0 & UNIFORM_SCALE != 0 { "uniform " } else { "" };
    let bias = if code.0 & NO_BIAS != 0 { ", no bias" } else { " with bias" };
    // Two octahedral pairs share an attribute only if their type has at most 16 bits.
    let is_packed = code.has('o')
        && code.storage(NORMALS) == code.storage(TANGENTS)
        && code.storage(NORMALS) < 10;
    format!(
        "Positions:   {}\nTexture UVs: {}\nNormals:     {}\nTangents:    {}\nIndices:     {}\nMetadata:    {}\n\
         Endianness:  {}\nSigned rule: {}\nCompression: {}\nFile format: {}\n(As -c code: {:08X})",
        stored(POSITIONS, &[(code.has('r'), &format!("apply {uniform}scale{bias}"))]),
        stored(TEXCOORDS, &[]),
        stored(NORMALS, &[(code.has('o'), "octahedral encoded")]),
        stored(
            TANGENTS,
            &[
                (code.has('g'), "g-flipped"),
                (is_packed, "packed in normals"),
                (code.has('s'), "bitangents as sign")
            ]
        ),
        stored(INDICES, &[]),
        choice('m', "no (raw)", "yes"),
        choice('b', "little", "big"),
        choice('l', "modern", "legacy"),
        choice('z', "none", "Zstd"),
        choice('a', "binary", "ASCII"),
        code.0,
    )
}

/// The calls of `glVertexAttribPointer` that obj2buf prints for a layout.
fn describe_layout(layout: &Layout) -> String {
    let mut text = String::new();
    for attribute in &layout.attributes {
        let name = ["POSN", "TEX0", "NORM", "TANS", "BTAN"][usize::from(attribute.id.0)];
        let kind = match attribute.kind {
            ComponentType::I8 => "BYTE",
            ComponentType::U8 => "UNSIGNED_BYTE",
            ComponentType::I16 => "SHORT",
            ComponentType::U16 => "UNSIGNED_SHORT",
            ComponentType::I32 => "INT",
            ComponentType::U32 => "UNSIGNED_INT",
            ComponentType::F16 => "HALF_FLOAT",
            _ => "FLOAT",
        };
        let (count, stride, offset) = (attribute.components, layout.stride, attribute.offset);
        let normalized = if attribute.normalized { "TRUE" } else { "FALSE" };
        text += &format!(
            "glVertexAttribPointer(VERT_{name}_ID, {count}, GL_{kind}, GL_{normalized}, {stride}, (void*) {offset});\n"
        );
        if attribute.id == AttributeId::NORMAL && layout.tangent_pack != Pack::None {
            text += "// Encoded tangents packed in norm.zw (note the four components)\n";
        }
    }
    let places = ["posn.w", "tex0.z", "norm.z", "norm.w", "tans.z", "tans.w"];
    if let Some(place) = (layout.sign_pack as usize).checked_sub(1).map(|at| places[at]) {
        let count = if place.ends_with('w') { "four" } else { "three" };
        text += &format!("// Bitangents sign packed in {place} (note the {count} components)\n");
    }
    text
}
