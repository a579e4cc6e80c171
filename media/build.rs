//! Tells the code which releases of FFmpeg the libraries are at least, since their structures differ.

fn main() {
    for release in ["6_0", "6_1", "9_0"] {
        println!("cargo::rustc-check-cfg=cfg(ffmpeg_{release})");
        if std::env::var(format!("DEP_FFMPEG_FFMPEG_{release}"))
            .is_ok_and(|is_there| is_there == "true")
        {
            println!("cargo::rustc-cfg=ffmpeg_{release}");
        }
    }
}
