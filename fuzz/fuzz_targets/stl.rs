#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|bytes: &[u8]| -> Corpus { meshbuf_fuzz::model(bytes, bytes.starts_with(b"solid")) });
