//! The `vmaf` command.

fn main() -> std::process::ExitCode {
    vmaf_twin_cli::main(std::env::args_os()).into()
}
