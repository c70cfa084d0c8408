//! Compiles the shim for the peers that are C++ libraries.

fn main() {
    println!("cargo::rerun-if-changed=src/peers.cpp");
    cc::Build::new()
        .cpp(true)
        .file("src/peers.cpp")
        .warnings(true)
        .extra_warnings(true)
        .warnings_into_errors(true)
        .compile("peers");
    println!("cargo::rustc-link-lib=tinyobjloader");
    println!("cargo::rustc-link-lib=assimp");
}
