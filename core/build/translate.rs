//! Carries declarations between Rust and the kernel language, so that each is written once.

use std::fmt::Write;

/// Each scalar type in Rust and in kernels. All have four bytes, so no layout has padding.
const TYPES: [(&str, &str); 3] = [("i32", "int"), ("u32", "uint"), ("f32", "float")];

/// Vulkan promises 128 bytes of push constants, and the pictures take four words of them.
const MAX_PARAMETER_WORDS: usize = 28;

/// The public constants of these types, and arrays of them, in the kernel language.
pub fn constants(rust: &str) -> String {
    let translate = |declaration: &str| {
        let (name, rest) = declaration.split_once(": ")?;
        let (kind, rest) = rest.split_once(" =")?;
        let value = rest.split_once(';')?.0.trim();
        // Rust's digit separators.
        let has_names = value.contains(|c: char| c.is_ascii_uppercase());
        let value = if has_names {
            value.to_owned()
        } else {
            value.replace('_', "")
        };
        let (element, length) = match kind.strip_prefix('[') {
            Some(array) => array
                .split_once("; ")
                .map(|(kind, length)| (kind, format!("[{length}")))?,
            None => (kind, String::new()),
        };
        let (_, element) = TYPES.iter().find(|(rust, _)| *rust == element)?;
        let value = value.replace('[', "{").replace(']', "}");
        Some(format!("CONSTANT {element} {name}{length} = {value};\n"))
    };
    rust.split("pub const ")
        .skip(1)
        .filter_map(translate)
        .collect()
}

/// A kernel's `struct Params` as a Rust struct with the same layout.
pub fn parameters(kernel: &str) -> String {
    let block = kernel
        .split_once("struct Params {")
        .and_then(|(_, rest)| rest.split_once("};"));
    let lines = block.expect("a kernel declares struct Params").0.lines();
    let (mut fields, mut words) = (String::new(), 0);
    for (field, _) in lines
        .filter(|line| !line.trim().starts_with("//"))
        .filter_map(|line| line.split_once(';'))
    {
        let (kind, name) = field
            .trim()
            .split_once(' ')
            .expect("a field has a type and a name");
        let (kind, _) = TYPES
            .iter()
            .find(|(_, c)| *c == kind)
            .expect("a field is int, uint or float");
        let (name, kind, length) =
            match name.strip_suffix(']').and_then(|name| name.split_once('[')) {
                Some((name, length)) => (
                    name,
                    format!("[{kind}; {length}]"),
                    length.parse().expect("a length"),
                ),
                None => (name, kind.to_string(), 1),
            };
        writeln!(fields, "pub {name}: {kind},").expect("a string takes any text");
        words += length;
    }
    assert!(
        words <= MAX_PARAMETER_WORDS,
        "Params has {words} words, over {MAX_PARAMETER_WORDS}"
    );
    format!(
        "#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]\n#[repr(C)]\npub struct Params {{\n{fields}}}\n"
    )
}

/// A kernel as C++. Doubles end in `LF` in GLSL, which no macro can add or take away.
pub fn without_double_suffixes(kernel: &str) -> String {
    ('0'..='9').fold(kernel.to_owned(), |text, digit| {
        text.replace(&format!("{digit}LF"), &digit.to_string())
    })
}
