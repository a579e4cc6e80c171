//! Extractor options: one declaration gives parsing, ranges, key suffixes and tests.

use std::fmt;
use std::path::{Path, PathBuf};

use super::Stream;
use crate::Result;
use crate::error::{bail, error, listed};

/// An option of an extractor.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct OptionInfo {
    /// libvmaf's name for it.
    pub name: &'static str,
    /// Its short name, which output keys use.
    pub alias: Option<&'static str>,
    /// What it does.
    pub help: &'static str,
    /// Its type, default and range.
    pub kind: OptionKind,
    /// `name=value` for a value that changes the result, then any companions that it needs.
    pub example: &'static str,
    pub(crate) effect: Effect,
    /// For a path: whether it is read, and not written to.
    is_read: bool,
}

/// The type, default and range of an option.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum OptionKind {
    #[non_exhaustive]
    Bool { default: bool },
    #[non_exhaustive]
    Int { default: i32, min: i32, max: i32 },
    #[non_exhaustive]
    Float { default: f64, min: f64, max: f64 },
    /// One of these words. The first is the default.
    #[non_exhaustive]
    Choice { words: &'static [&'static str] },
    /// A file or a folder. There is none by default.
    Path,
}

/// How an option shows in the output keys.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    /// A value other than the default adds a suffix to every key.
    Renames,
    /// It adds keys and changes no value.
    AddsKeys,
    /// It changes values under the same keys.
    Silent,
}

impl OptionInfo {
    /// Whether a value other than the default adds a suffix to every output key.
    pub fn renames_keys(&self) -> bool {
        self.effect == Effect::Renames
    }

    const fn new(name: &'static str, kind: OptionKind) -> Self {
        Self {
            name,
            alias: None,
            help: "",
            kind,
            example: "",
            effect: Effect::Silent,
            is_read: false,
        }
    }

    pub(crate) const fn flag(name: &'static str, default: bool) -> Self {
        Self::new(name, OptionKind::Bool { default })
    }

    pub(crate) const fn int(name: &'static str, default: i32, min: i32, max: i32) -> Self {
        Self::new(name, OptionKind::Int { default, min, max })
    }

    pub(crate) const fn float(name: &'static str, default: f64, min: f64, max: f64) -> Self {
        Self::new(name, OptionKind::Float { default, min, max })
    }

    pub(crate) const fn choice(name: &'static str, words: &'static [&'static str]) -> Self {
        Self::new(name, OptionKind::Choice { words })
    }

    pub(crate) const fn path(name: &'static str) -> Self {
        Self::new(name, OptionKind::Path)
    }

    pub(crate) const fn read_only(mut self) -> Self {
        self.is_read = true;
        self
    }

    /// For an option that has no alias, so that keys hold its whole name.
    pub(crate) const fn in_keys(mut self) -> Self {
        self.effect = Effect::Renames;
        self
    }

    pub(crate) const fn in_keys_as(mut self, alias: &'static str) -> Self {
        self.alias = Some(alias);
        self.effect = Effect::Renames;
        self
    }

    pub(crate) const fn adds_keys(mut self) -> Self {
        self.effect = Effect::AddsKeys;
        self
    }

    pub(crate) const fn about(mut self, help: &'static str, example: &'static str) -> Self {
        self.help = help;
        self.example = example;
        self
    }

    fn default_value(&self) -> f64 {
        match self.kind {
            OptionKind::Bool { default } => default.into(),
            OptionKind::Int { default, .. } => default.into(),
            OptionKind::Float { default, .. } => default,
            OptionKind::Choice { .. } | OptionKind::Path => 0.0,
        }
    }

    /// A word stands for its position, and any path for one.
    fn parse(&self, text: &str) -> Option<f64> {
        match self.kind {
            OptionKind::Bool { .. } => text
                .to_ascii_lowercase()
                .parse::<bool>()
                .ok()
                .map(f64::from),
            OptionKind::Int { min, max, .. } => (text.parse::<f64>().ok())
                .filter(|value| value.fract() == 0.0 && (min.into()..=max.into()).contains(value)),
            OptionKind::Float { min, max, .. } => {
                // libvmaf keeps six digits of a single-precision reading, and scores depend on it.
                let value = six_digits(text.parse::<f32>().ok()?.into());
                (min..=max).contains(&value).then_some(value)
            }
            OptionKind::Choice { words } => Some(
                words
                    .iter()
                    .position(|word| word.eq_ignore_ascii_case(text))? as f64,
            ),
            OptionKind::Path => (!text.is_empty()).then_some(1.0),
        }
    }
}

impl fmt::Display for OptionKind {
    /// The allowed values, in words.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bool { .. } => write!(f, "true or false"),
            Self::Int { min, max, .. } => write!(f, "a whole number from {min} to {max}"),
            Self::Float {
                min, max: f64::MAX, ..
            } => write!(f, "a number of at least {min}"),
            Self::Float { min, max, .. } => write!(f, "a number from {min} to {max}"),
            Self::Choice { words } => write!(f, "one of {}", listed(words)),
            Self::Path => write!(f, "a path"),
        }
    }
}

/// The `debug` option that several extractors have.
pub const DEBUG: OptionInfo = OptionInfo::flag("debug", false)
    .adds_keys()
    .about("Also output the intermediate values.", "debug=true");

fn six_digits(value: f64) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(value)
}

/// A value of at most six digits as C's `%g` prints it, which is how libvmaf's keys hold it.
fn key_number(value: f64) -> String {
    let scientific = format!("{value:e}");
    match scientific
        .split_once('e')
        .map(|(digits, power)| (digits, power.parse::<i32>()))
    {
        Some((digits, Ok(power))) if !(-4..6).contains(&power) => format!("{digits}e{power:+03}"),
        _ => value.to_string(),
    }
}

/// A value for each option of one extractor.
#[derive(Debug, Clone)]
pub(crate) struct Options {
    table: &'static [OptionInfo],
    given: Vec<Option<f64>>,
    /// The value of the one option that may be a path.
    path: Option<PathBuf>,
    /// What some options take their defaults from.
    stream: Stream,
}

impl Options {
    /// Later settings override earlier ones.
    pub fn parse(
        extractor: &str,
        table: &'static [OptionInfo],
        settings: &[(String, String)],
    ) -> Result<Self> {
        let (mut given, mut path) = (vec![None; table.len()], None);
        for (key, text) in settings {
            let named = |option: &OptionInfo| {
                option.name.eq_ignore_ascii_case(key) || option.alias == Some(key)
            };
            let Some(index) = table.iter().position(named) else {
                let known = match table {
                    [] => "none".to_owned(),
                    _ => listed(table.iter().map(|option| option.name)),
                };
                bail!(Request, "{extractor} has no option '{key}'; it has {known}");
            };
            let OptionInfo { name, kind, .. } = table[index];
            given[index] = Some(table[index].parse(text.trim()).ok_or_else(|| {
                error!(
                    Request,
                    "option {name} of {extractor} must be {kind}, not '{text}'"
                )
            })?);
            if kind == OptionKind::Path {
                path = Some(text.into());
            }
        }
        Ok(Self {
            table,
            given,
            path,
            stream: Stream::default(),
        })
    }

    pub fn stream(&self) -> Stream {
        self.stream
    }

    pub fn set_stream(&mut self, stream: Stream) {
        self.stream = stream;
    }

    pub fn has(&self, option: &OptionInfo) -> bool {
        self.table.iter().any(|own| own.name == option.name)
    }

    /// Whether the user has set it, even to its default.
    pub fn is_given(&self, option: &OptionInfo) -> bool {
        let mut all = self.table.iter().zip(&self.given);
        all.any(|(own, given)| own.name == option.name && given.is_some())
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub fn writes_files(&self) -> bool {
        self.path.is_some() && self.table.iter().all(|option| !option.is_read)
    }

    /// The word that a choice has come to. Its [`Self::number`] is that word's position.
    pub fn word(&self, option: &OptionInfo) -> &'static str {
        match option.kind {
            OptionKind::Choice { words } => words[self.number(option) as usize],
            _ => "",
        }
    }

    pub fn number(&self, option: &OptionInfo) -> f64 {
        let index = self
            .table
            .iter()
            .position(|entry| entry.name == option.name);
        index
            .and_then(|index| self.given[index])
            .unwrap_or(option.default_value())
    }

    pub fn flag(&self, option: &OptionInfo) -> bool {
        self.number(option) != 0.0
    }

    /// The options whose values are not their defaults.
    pub fn changed(&self) -> impl Iterator<Item = &'static OptionInfo> {
        self.table
            .iter()
            .filter(|option| self.number(option) != option.default_value())
    }

    /// What these options add to each output key, such as `_egl_1`.
    pub fn key_suffix(&self) -> String {
        let mut renaming: Vec<_> = self
            .changed()
            .filter(|option| option.renames_keys())
            .collect();
        renaming.sort_by_key(|option| option.name);
        let suffix = |option: &OptionInfo| {
            let name = option.alias.unwrap_or(option.name);
            match option.kind {
                OptionKind::Bool { .. } => format!("_{name}"),
                OptionKind::Choice { .. } => format!("_{name}_{}", self.word(option)),
                _ => format!("_{name}_{}", key_number(self.number(option))),
            }
        };
        renaming.into_iter().map(suffix).collect()
    }

    /// Takes in a second request for the same keys, and returns the options of it that cannot hold.
    pub fn absorb(&mut self, other: &Self) -> Vec<&'static str> {
        let mut overruled = Vec::new();
        for (index, option) in self.table.iter().enumerate() {
            match other.given[index] {
                Some(value) if option.kind == OptionKind::Path => {
                    self.given[index] = Some(value);
                    self.path = self.path.take().or(other.path.clone());
                    if self.path != other.path {
                        overruled.push(option.name);
                    }
                }
                Some(value) if option.effect == Effect::AddsKeys => {
                    self.given[index] = Some(value.max(self.number(option)));
                }
                Some(value) if value != self.number(option) => overruled.push(option.name),
                _ => {}
            }
        }
        overruled
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GAIN: OptionInfo = OptionInfo::float("z_gain", 1.0, 0.0, f64::MAX).in_keys_as("g");
    const SKIP: OptionInfo = OptionInfo::flag("a_skip", false).in_keys_as("s");
    const CURVE: OptionInfo = OptionInfo::choice("curve", &["flat", "steep"]).in_keys();
    const DUMP: OptionInfo = OptionInfo::path("dump");

    fn parse(settings: &[(&str, &str)]) -> Result<Options> {
        let owned: Vec<_> = settings
            .iter()
            .map(|&(k, v)| (k.into(), v.into()))
            .collect();
        Options::parse("demo", &[GAIN, SKIP, DEBUG, CURVE, DUMP], &owned)
    }

    #[test]
    fn suffixes_print_numbers_as_c_does() {
        for (text, suffix) in [
            ("1.0", ""),
            ("1.0000001", ""),
            ("2.50", "_g_2.5"),
            ("1.23456789", "_g_1.23457"),
            ("0.0001", "_g_0.0001"),
            ("0.000015", "_g_1.5e-05"),
            ("1000000", "_g_1e+06"),
            ("0", "_g_0"),
        ] {
            assert_eq!(parse(&[("z_gain", text)]).unwrap().key_suffix(), suffix);
        }
    }

    #[test]
    fn suffixes_follow_the_order_of_full_names() {
        let options = parse(&[("g", "2"), ("debug", "true"), ("a_skip", "true")]).unwrap();
        assert_eq!(options.key_suffix(), "_s_g_2");
    }

    #[test]
    fn a_choice_takes_only_its_words() {
        let suffix = |word| parse(&[("curve", word)]).map(|options| options.key_suffix());
        assert_eq!(suffix("flat").unwrap(), "");
        assert_eq!(suffix("steep").unwrap(), "_curve_steep");
        assert_eq!(
            suffix("1").unwrap_err().to_string(),
            "option curve of demo must be one of flat, steep, not '1'"
        );
    }

    #[test]
    fn the_first_request_with_a_path_keeps_it() {
        let mut options = parse(&[]).unwrap();
        assert!(options.absorb(&parse(&[("dump", "a")]).unwrap()).is_empty());
        assert_eq!(options.absorb(&parse(&[("dump", "b")]).unwrap()), ["dump"]);
        assert_eq!(options.path(), Some(Path::new("a")));
    }

    #[test]
    fn bad_values_are_named() {
        for text in ["-1", "nan", "inf", "1,5", ""] {
            let message = parse(&[("g", text)]).unwrap_err().to_string();
            let expected =
                format!("option z_gain of demo must be a number of at least 0, not '{text}'");
            assert_eq!(message, expected);
        }
    }
}
