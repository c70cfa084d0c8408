//! Generates the C header into `OUT_DIR`, and gives the shared library its soname.
//!
//! Nothing is written to the source folder: `make header` copies the header to `include/`.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// The structs that a C program fills in, each of which gets an `_INIT` macro.
const INPUT_STRUCTS: [&str; 19] = [
    "MeshbufLoadOptions",
    "MeshbufSaveOptions",
    "MeshbufFileCallbacks",
    "MeshbufModelData",
    "MeshbufArray",
    "MeshbufMesh",
    "MeshbufMaterial",
    "MeshbufTexture",
    "MeshbufImage",
    "MeshbufJoint",
    "MeshbufAnimation",
    "MeshbufTrack",
    "MeshbufVertexField",
    "MeshbufJoinOptions",
    "MeshbufLayer",
    "MeshbufSkinTargets",
    "MeshbufGlOptions",
    "MeshbufUploadOptions",
    "MeshbufDrawOptions",
];

/// The structs that are older than their `_INIT` macros.
const INITIALIZERS_SINCE_1_1: [&str; 5] =
    ["MeshbufMesh", "MeshbufMaterial", "MeshbufTexture", "MeshbufJoint", "MeshbufAnimation"];

/// The fields that an `_INIT` macro does not set to zero: the struct, the field and its value.
const INITIAL_VALUES: [(&str, &str, &str); 20] = [
    ("MeshbufMesh", "primitive", "MESHBUF_TRIANGLES"),
    ("MeshbufMesh", "material", "-1"),
    ("MeshbufMaterial", "diffuse", "{1, 1, 1}"),
    ("MeshbufMaterial", "opacity", "1"),
    ("MeshbufMaterial", "refractiveIndex", "1"),
    ("MeshbufMaterial", "illumination", "-1"),
    ("MeshbufMaterial", "sharpness", "60"),
    ("MeshbufMaterial", "roughness", "-1"),
    ("MeshbufMaterial", "metallic", "-1"),
    ("MeshbufMaterial", "alphaCutoff", "0.5f"),
    ("MeshbufMaterial", "attenuationColor", "{1, 1, 1}"),
    ("MeshbufMaterial", "specularFactor", "1"),
    ("MeshbufMaterial", "specularColor", "{1, 1, 1}"),
    ("MeshbufMaterial", "iridescenceIndex", "1.3f"),
    ("MeshbufMaterial", "iridescenceThickness", "{100, 400}"),
    ("MeshbufTexture", "scale", "{1, 1}"),
    ("MeshbufTexture", "strength", "1"),
    ("MeshbufTexture", "gain", "1"),
    ("MeshbufJoint", "parent", "-1"),
    ("MeshbufJoint", "rest", "{{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}}"),
];

/// The titles of the header's sections, each with the start of its first declaration's line.
const SECTIONS: [(&str, &str); 17] = [
    ("Constants", "#define MESHBUF_FORMAT_OBJ2BUF "),
    ("Handles and structs", "typedef struct MeshbufGl MeshbufGl;"),
    ("Statuses", "#define MESHBUF_OK "),
    ("Errors and the version", "const char *meshbufGetErrorMessage("),
    ("Loading", "MeshbufStatus meshbufLoadFile("),
    ("Sources: folders, archives and your own files", "MeshbufStatus meshbufOpenSource("),
    ("Vertices and indices", "uint32_t meshbufGetBufMeta("),
    ("Levels of detail", "MeshbufStatus meshbufGenerateLods("),
    ("What a model holds", "void meshbufFreeModel("),
    ("Your own arrays and layouts", "MeshbufStatus meshbufCreateModel("),
    ("Baking and saving", "MeshbufStatus meshbufOptimize("),
    ("Skeletons and clips", "const struct MeshbufJoint *meshbufGetJoint("),
    ("Poses: playing, blending and skinning", "MeshbufStatus meshbufCreatePose("),
    ("Root motion and inverse kinematics", "MeshbufStatus meshbufSetInPlace("),
    ("Scenes: nodes, cameras and lights", "const struct MeshbufNode *meshbufGetNode("),
    ("GL contexts and uploads", "MeshbufStatus meshbufCreateGl("),
    ("Drawing", "MeshbufStatus meshbufDraw("),
];

fn main() {
    println!("cargo::rerun-if-changed=src/ffi");
    let out = PathBuf::from(variable("OUT_DIR"));
    let version = ["MAJOR", "MINOR", "PATCH"].map(|part| {
        variable(&format!("CARGO_PKG_VERSION_{part}")).parse::<u32>().expect("a version number")
    });
    let number = version[0] * 1_000_000 + version[1] * 1_000 + version[2];
    println!("cargo::rustc-env=MESHBUF_VERSION_NUMBER={number}");
    fs::write(out.join("meshbuf.h"), header(version, number))
        .expect("the header cannot be written");

    // Cargo would pass the argument on to the shared libraries of crates that depend on this one.
    if option_env!("CARGO_PRIMARY_PACKAGE").is_some() {
        name_shared_library(&out, version[0]);
    }
}

/// Gives the library the name by which programs look for it, in the way of each system.
fn name_shared_library(out: &Path, major: u32) {
    let argument = match variable("CARGO_CFG_TARGET_OS").as_str() {
        "linux" => {
            let soname = format!("libmeshbuf.so.{major}");
            link_soname(out, &soname);
            format!("-soname,{soname}")
        }
        // An Android package holds only libraries whose names end in `.so`.
        "android" => "-soname,libmeshbuf.so".into(),
        "macos" | "ios" => "-install_name,@rpath/libmeshbuf.dylib".into(),
        _ => return,
    };
    println!("cargo::rustc-cdylib-link-arg=-Wl,{argument}");
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"))
}

/// A program linked against the build folder looks for the library there under its soname.
fn link_soname(out: &Path, soname: &str) {
    #[cfg(unix)]
    if let Some(libraries) = out.ancestors().nth(3) {
        let _ = std::os::unix::fs::symlink("libmeshbuf.so", libraries.join(soname));
    }
}

fn header([major, minor, patch]: [u32; 3], number: u32) -> String {
    let mut config = cbindgen::Config {
        language: cbindgen::Language::C,
        cpp_compat: true,
        header: Some(include_str!("src/ffi/conventions.h.in").trim_end().into()),
        include_guard: Some("MESHBUF_H".into()),
        no_includes: true,
        sys_includes: vec!["stddef.h".into(), "stdint.h".into()],
        usize_is_size_t: true,
        documentation_style: cbindgen::DocumentationStyle::Doxy,
        ..Default::default()
    };
    config.structure.rename_fields = cbindgen::RenameRule::CamelCase;
    config.function.rename_args = cbindgen::RenameRule::CamelCase;
    config.after_includes = Some(format!(
        "\n#define MESHBUF_VERSION_MAJOR {major}\n#define MESHBUF_VERSION_MINOR {minor}\n\
         #define MESHBUF_VERSION_PATCH {patch}\n/* major * 1000000 + minor * 1000 + patch */\n\
         #define MESHBUF_VERSION_NUMBER {number}"
    ));
    let bindings =
        cbindgen::Builder::new().with_config(config).with_src("src/ffi/mod.rs").generate();
    let mut text = Vec::new();
    bindings.expect("src/ffi cannot be parsed").write(&mut text);
    let text = String::from_utf8(text).expect("the header is UTF-8");
    let mut text = tidy(&text);
    for name in INPUT_STRUCTS {
        text = with_initializer(&text, name);
    }
    for (title, declaration) in SECTIONS {
        add_title(&mut text, title, declaration);
    }
    text
}

/// Puts the title above the declaration's comment.
fn add_title(header: &mut String, title: &str, declaration: &str) {
    let place = header.find(&format!("\n{declaration}"));
    let comment = place.and_then(|place| header[..place].rfind("/**"));
    let comment = comment.unwrap_or_else(|| panic!("the header lacks {declaration}"));
    header.insert_str(comment, &format!("/* {:=<94} */\n\n", format!("==== {title} ")));
}

/// Folds one-line comments, and closes the gaps between constants that share a comment.
fn tidy(header: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for line in header.lines() {
        match lines.as_slice() {
            [.., open, text] if open.trim() == "/**" && line.trim() == "*/" => {
                let folded = format!("{open}{} */", text.trim_start().trim_start_matches('*'));
                lines.truncate(lines.len() - 2);
                lines.push(folded);
            }
            [.., constant, gap]
                if gap.is_empty()
                    && [constant, line].iter().all(|it| it.starts_with("#define")) =>
            {
                lines.pop();
                lines.push(line.into());
            }
            _ => lines.push(line.into()),
        }
    }
    lines.join("\n") + "\n"
}

/// Names every field in the initialiser, since compilers warn of any that is left out.
fn with_initializer(header: &str, name: &str) -> String {
    let close = format!("}} {name};\n");
    let start =
        header.find(&format!("typedef struct {name} {{")).expect("an input struct is missing");
    let end = header.find(&close).expect("an input struct is missing");
    let fields = header[start..end]
        .lines()
        .filter(|line| line.ends_with(';') && !line.trim().starts_with('*'));
    let values: Vec<_> = fields.skip(1).map(|field| initial_value(name, field)).collect();
    let words: String = name
        .chars()
        .flat_map(|it| it.is_uppercase().then_some('_').into_iter().chain([it]))
        .collect();
    let macro_name = format!("{}_INIT", words[1..].to_uppercase());
    let since = if INITIALIZERS_SINCE_1_1.contains(&name) { "/** Since 1.1. */\n" } else { "" };
    let definition =
        format!("{since}#define {macro_name} \\\n  {{sizeof({name}), {}}}\n", values.join(", "));
    header.replacen(&close, &format!("{close}\n{definition}"), 1)
}

fn initial_value(struct_name: &str, declaration: &str) -> &'static str {
    let without_length = declaration.split(['[', ';']).next().unwrap_or_default();
    let field = without_length.rsplit(' ').next().unwrap_or_default();
    let listed = INITIAL_VALUES.iter().find(|&&(own, name, _)| own == struct_name && name == field);
    match listed {
        Some(&(_, _, value)) => value,
        None if declaration.contains('*') || declaration.contains("Callback ") => "NULL",
        None if declaration.contains('[') => "{0}",
        None => "0",
    }
}
