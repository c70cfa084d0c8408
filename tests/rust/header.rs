//! The committed header is the one that build.rs generates.

use std::{env, fs};

#[test]
fn the_committed_header_is_current() {
    let generated = include_str!(concat!(env!("OUT_DIR"), "/meshbuf.h"));
    let committed = concat!(env!("CARGO_MANIFEST_DIR"), "/include/meshbuf.h");
    if env::var_os("MESHBUF_UPDATE_HEADER").is_some() {
        fs::write(committed, generated).unwrap();
    }
    let is_current = fs::read_to_string(committed).unwrap().lines().eq(generated.lines());
    assert!(is_current, "include/meshbuf.h is stale; run `make header`");
}
