//! Compiles the shim for the peers that are C++ libraries, and the scalar skinning loop.

fn main() {
    println!("cargo::rerun-if-changed=src/peers.cpp");
    println!("cargo::rerun-if-changed=src/skin_baseline.cpp");
    cc::Build::new()
        .cpp(true)
        .files(["src/peers.cpp", "src/skin_baseline.cpp"])
        .warnings(true)
        .extra_warnings(true)
        .warnings_into_errors(true)
        .compile("peers");
    println!("cargo::rustc-link-lib=tinyobjloader");
    println!("cargo::rustc-link-lib=assimp");
}
