#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

// ufbx has fuzzers of its own. Text keeps most changes readable, so that they reach our use of its scene.
fuzz_target!(|bytes: &[u8]| -> Corpus { meshbuf_fuzz::model(bytes, bytes.starts_with(b"; FBX")) });
