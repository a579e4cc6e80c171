#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    vmaf_twin_fuzz::model(bytes);
});
