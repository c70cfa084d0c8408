//! Compiles the parts of the benchmark that are C++, and links the peers.

fn main() {
    let files =
        ["peers.cpp", "skin_baseline.cpp", "first_frame.cpp", "draw_calls.cpp", "cgltf_job.cpp"]
            .map(|it| format!("src/{it}"));
    for file in files.iter().map(String::as_str).chain(["src/gl_common.h", "../include/meshbuf.h"])
    {
        println!("cargo::rerun-if-changed={file}");
    }
    cc::Build::new()
        .cpp(true)
        .files(files)
        .include("../include")
        .include("/usr/include/stb")
        .include(folder_of("gltfpack-sys").join("meshoptimizer/extern"))
        .warnings(true)
        .extra_warnings(true)
        .warnings_into_errors(true)
        .compile("peers");
    for library in ["tinyobjloader", "assimp", "stb", "EGL", "OpenGL"] {
        println!("cargo::rustc-link-lib={library}");
    }
}

/// Where Cargo has unpacked a dependency, whose headers are needed too.
fn folder_of(name: &str) -> std::path::PathBuf {
    let metadata = cargo_metadata::MetadataCommand::new()
        .other_options([
            "--filter-platform".into(),
            std::env::var("TARGET").expect("Cargo sets TARGET"),
        ])
        .exec()
        .expect("Cargo cannot list the dependencies");
    let package = metadata.packages.iter().find(|package| *package.name == name);
    package.and_then(|package| package.manifest_path.parent()).expect("a peer is missing").into()
}
