//! Embeds the built-in models that can be found.

mod models;

fn main() {
    let out_dir =
        std::path::PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    models::embed(&out_dir);
}
