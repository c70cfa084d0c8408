#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(meshbuf_fuzz::as_image(bytes)));
