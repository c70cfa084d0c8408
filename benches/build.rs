//! Compiles the parts of the benchmark that are C++, and links the peers.

fn main() {
    let files = ["peers.cpp", "skin_baseline.cpp", "first_frame.cpp", "draw_calls.cpp"]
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
        .warnings(true)
        .extra_warnings(true)
        .warnings_into_errors(true)
        .compile("peers");
    for library in ["tinyobjloader", "assimp", "stb", "EGL", "OpenGL"] {
        println!("cargo::rustc-link-lib={library}");
    }
}
