//! Models and features as users name them, and the text syntax for that.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use crate::error::bail;
use crate::{Error, Result};

const DEFAULT_MODEL_KEY: &str = "vmaf";

/// An extractor or a twin, with options. As text: `psnr=enable_mse=true:min_sse=0.5`.
#[derive(Debug, Clone, PartialEq)]
pub struct FeatureSpec {
    pub(crate) name: String,
    pub(crate) options: Vec<(String, String)>,
}

impl FeatureSpec {
    /// The extractor or twin of this name, with its default options.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            options: Vec::new(),
        }
    }

    /// Sets an option. It is checked with the rest of the request.
    pub fn set(&mut self, key: &str, value: &str) {
        self.options.push((key.to_owned(), value.to_owned()));
    }

    /// As a report has it: the options in the order of the alphabet, and without paths, which differ between machines.
    pub(crate) fn in_report(&self) -> String {
        let options = self
            .options
            .iter()
            .filter(|(key, _)| !key.ends_with("path"));
        let mut options = Vec::from_iter(options.map(|(key, value)| format!("{key}={value}")));
        options.sort();
        format!("{}={}", self.name, options.join(":"))
            .trim_end_matches('=')
            .to_owned()
    }

    /// The extractor's or twin's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Parses features joined by `|`.
    pub fn parse_list(text: &str) -> Result<Vec<Self>> {
        fields(text, '|').map(str::parse).collect()
    }
}

impl FromStr for FeatureSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, options) = text.split_once('=').unwrap_or((text, ""));
        let mut spec = Self::new(name.trim());
        for field in fields(options, ':') {
            let Some((key, value)) = field.split_once('=') else {
                bail!(
                    Request,
                    "option '{field}' of feature {name} needs a value: {field}=VALUE"
                );
            };
            spec.set(key.trim(), &unescape(value.trim()));
        }
        Ok(spec)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum ModelSource {
    BuiltIn(String),
    File(PathBuf),
    /// A file with the bytes that it had, for when it may be gone by the time it is used.
    Kept(PathBuf, Arc<Vec<u8>>),
}

/// A model, with its settings. As text: `version=vmaf_v0.6.1neg:name=neg:disable_clip`.
#[derive(Debug, Clone, PartialEq)]
pub struct ModelSpec {
    pub(crate) source: ModelSource,
    name: String,
    pub(crate) disable_clip: bool,
    pub(crate) enable_transform: bool,
    /// Whether a model that gives no confidence interval is refused.
    pub(crate) conf_interval: bool,
    /// Options for the model's extractors, over those in its file.
    pub(crate) overloads: Vec<FeatureSpec>,
}

impl Default for ModelSpec {
    fn default() -> Self {
        Self {
            source: ModelSource::BuiltIn(Self::DEFAULT_VERSION.to_owned()),
            name: DEFAULT_MODEL_KEY.to_owned(),
            disable_clip: false,
            enable_transform: false,
            conf_interval: false,
            overloads: Vec::new(),
        }
    }
}

impl ModelSpec {
    /// The built-in model that is used when none is named.
    pub const DEFAULT_VERSION: &str = "vmaf_v0.6.1";

    /// The built-in model of this name, or else the model file at this path.
    pub fn from_name_or_path(text: &str) -> Self {
        let is_path =
            text.contains('/') || text.ends_with(".json") || PathBuf::from(text).is_file();
        let source = if is_path && !crate::model::is_built_in(text) {
            ModelSource::File(text.into())
        } else {
            ModelSource::BuiltIn(text.to_owned())
        };
        Self {
            source,
            ..Self::default()
        }
    }

    /// The model in this file, which is read now and never again.
    pub fn read(path: &Path) -> Result<Self> {
        let source = ModelSource::Kept(path.to_owned(), crate::model::read(path)?.into());
        Ok(Self {
            source,
            ..Self::default()
        })
    }

    /// Sets `version`, `path`, `name`, `disable_clip`, `enable_transform`, `conf_interval` or
    /// `EXTRACTOR.OPTION`.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let flag = || match value.to_ascii_lowercase().parse() {
            Ok(flag) => Ok(flag),
            Err(_) => bail!(
                Request,
                "model option {key} must be true or false, not '{value}'"
            ),
        };
        match (key, key.split_once('.')) {
            ("version", _) => self.source = ModelSource::BuiltIn(value.to_owned()),
            ("path", _) => self.source = ModelSource::File(value.into()),
            ("name", _) if value.is_empty() => bail!(Request, "a model's name cannot be empty"),
            ("name", _) => self.name = value.to_owned(),
            ("disable_clip", _) => self.disable_clip = flag()?,
            ("enable_transform", _) => self.enable_transform = flag()?,
            ("conf_interval", _) => self.conf_interval = flag()?,
            (_, Some((extractor, option))) => {
                let mut overload = FeatureSpec::new(extractor);
                overload.set(option, value);
                self.overloads.push(overload);
            }
            _ => bail!(
                Request,
                "a model has no option '{key}'; it has version, path, name, disable_clip, \
                 enable_transform, conf_interval and EXTRACTOR.OPTION"
            ),
        }
        Ok(())
    }

    /// Parses models joined by `|`.
    pub fn parse_list(text: &str) -> Result<Vec<Self>> {
        fields(text, '|').map(str::parse).collect()
    }

    /// The key of the model's score.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Those of its options that change its score, as they are written.
    pub(crate) fn options(&self) -> Vec<String> {
        let flags = [
            ("disable_clip", self.disable_clip),
            ("enable_transform", self.enable_transform),
        ];
        let flags = flags
            .into_iter()
            .filter(|&(_, is_set)| is_set)
            .map(|(name, _)| name.to_owned());
        let overloads = self.overloads.iter().flat_map(|overload| {
            overload
                .options
                .iter()
                .map(|(key, value)| format!("{}.{key}={value}", overload.name))
        });
        flags.chain(overloads).collect()
    }

    /// Its file, unless it is built in.
    pub fn path(&self) -> Option<&Path> {
        match &self.source {
            ModelSource::BuiltIn(_) => None,
            ModelSource::File(path) | ModelSource::Kept(path, _) => Some(path),
        }
    }

    /// For display: the built-in model's version, or the file's path.
    pub fn source(&self) -> String {
        match &self.source {
            ModelSource::BuiltIn(version) => version.clone(),
            ModelSource::File(path) | ModelSource::Kept(path, _) => path.display().to_string(),
        }
    }
}

impl FromStr for ModelSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut spec = Self::default();
        for (position, field) in fields(text, ':').enumerate() {
            match field.split_once('=') {
                Some((key, value)) => spec.set(key.trim(), &unescape(value.trim()))?,
                None if matches!(field, "disable_clip" | "enable_transform" | "conf_interval") => {
                    spec.set(field, "true")?;
                }
                None if position == 0 => spec = Self::from_name_or_path(&unescape(field)),
                None => bail!(
                    Request,
                    "model option '{field}' needs a value; write a colon in a path as \\:"
                ),
            }
        }
        Ok(spec)
    }
}

/// The non-empty fields between separators that have no backslash before them.
fn fields(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut escaped = false;
    let splits = move |c: char| {
        let splits = c == separator && !escaped;
        escaped = c == '\\' && !escaped;
        splits
    };
    text.split(splits)
        .map(str::trim)
        .filter(|field| !field.is_empty())
}

/// Drops the backslash before `:`, `|` and `\`. Any other stays, as in a Windows path.
fn unescape(text: &str) -> String {
    let pieces = text
        .split(r"\\")
        .map(|piece| piece.replace(r"\:", ":").replace(r"\|", "|"));
    pieces.collect::<Vec<_>>().join(r"\")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_keep_separators_in_values() {
        let models = ModelSpec::parse_list(r"path=m\:x\|y\\:name=a=b | vmaf_v0.6.1neg|").unwrap();
        let read: Vec<_> = models
            .iter()
            .map(|model| (model.source(), model.name()))
            .collect();
        assert_eq!(
            read,
            [
                (r"m:x|y\".to_owned(), "a=b"),
                ("vmaf_v0.6.1neg".to_owned(), "vmaf")
            ]
        );
    }

    #[test]
    fn features_take_options_after_their_name() {
        let mut psnr = FeatureSpec::new("psnr");
        psnr.set("enable_mse", "true");
        psnr.set("min_sse", "1");
        let parsed = FeatureSpec::parse_list("ciede | psnr=enable_mse=true: min_sse = 1").unwrap();
        assert_eq!(parsed, [FeatureSpec::new("ciede"), psnr]);
        assert!("psnr=enable_mse".parse::<FeatureSpec>().is_err());
    }
}
