//! Reads the options that the stock filter has too. It silently ignores much that it does not know,
//! and programs rely on that. So we go on as well, but with a warning.

use std::fmt::Display;
use std::str::FromStr;

use vmaf_twin::{Backend, ExtractorInfo, FeatureSpec, ModelSpec, Warning, WarningKind, extractors};

use crate::av;
use crate::failure::{Failure, Result};

type Pairs = Vec<(String, String)>;

#[derive(Default)]
pub struct Stock {
    pub warnings: Vec<Warning>,
}

impl Stock {
    fn ignore(&mut self, what: impl Display, cause: impl Display) {
        let text = format!("{what} is ignored: {cause}");
        self.warnings
            .push(Warning::new(WarningKind::IgnoredOption, text));
    }

    /// An option that takes one of a few words.
    pub fn word<T: FromStr<Err: Display>>(
        &mut self,
        option: &str,
        value: Option<&str>,
    ) -> Option<T> {
        value?
            .parse()
            .map_err(|cause| self.ignore(option, cause))
            .ok()
    }

    pub fn models(&mut self, list: Option<&str>) -> Result<Vec<ModelSpec>> {
        parts("model", list)
            .map(|pairs| Ok(self.model(&pairs?)))
            .collect()
    }

    pub fn features(&mut self, list: Option<&str>) -> Result<Vec<FeatureSpec>> {
        parts("feature", list)
            .map(|pairs| self.feature(&pairs?))
            .collect()
    }

    fn model(&mut self, pairs: &Pairs) -> ModelSpec {
        let mut model = ModelSpec::default();
        let has_version = pairs.iter().any(|(key, _)| key == "version");
        for (key, value) in pairs {
            let set = match (key.as_str(), key.split_once('.')) {
                ("path", _) if has_version => Err("a version is given too".into()),
                ("version", _) => model
                    .set(key, &value.to_ascii_lowercase())
                    .map_err(|cause| cause.to_string()),
                (_, Some((extractor, option))) => check_option(extractor, option)
                    .and_then(|()| model.set(key, value).map_err(|cause| cause.to_string())),
                _ => model.set(key, value).map_err(|cause| cause.to_string()),
            };
            set.unwrap_or_else(|cause| {
                self.ignore(format_args!("the model's {key}={value}"), cause)
            });
        }
        model
    }

    fn feature(&mut self, pairs: &Pairs) -> Result<FeatureSpec> {
        let (_, name) = pairs.iter().find(|(key, _)| key == "name").ok_or_else(|| {
            Failure::invalid("each feature needs a name, as in feature=name=psnr".into())
        })?;
        let name = name.to_ascii_lowercase();
        let mut feature = FeatureSpec::new(&name);
        for (key, value) in pairs.iter().filter(|(key, _)| key != "name") {
            match check_option(&name, key) {
                Ok(()) => feature.set(key, value),
                Err(cause) => self.ignore(format_args!("the feature's {key}={value}"), cause),
            }
        }
        Ok(feature)
    }
}

/// Every `|` separates, and FFmpeg's dictionary parser reads each part. The keys come in lower case.
fn parts(option: &str, list: Option<&str>) -> impl Iterator<Item = Result<Pairs>> {
    let parts = list
        .unwrap_or_default()
        .split('|')
        .filter(|part| !part.is_empty());
    parts.map(move |part| {
        let mut pairs = av::parse_pairs(part).ok_or_else(|| {
            Failure::invalid(format!(
                "cannot read the {option} '{part}': it must be key=value pairs joined by ':', \
                 such as model=version=vmaf_v0.6.1 or feature=name=psnr"
            ))
        })?;
        pairs
            .iter_mut()
            .for_each(|(key, _)| key.make_ascii_lowercase());
        Ok(pairs)
    })
}

/// The error says why the extractor or twin of this name cannot take the option.
fn check_option(name: &str, key: &str) -> std::result::Result<(), String> {
    let is_named = |info: &&ExtractorInfo| {
        info.name == name
            || Backend::DEVICES
                .iter()
                .any(|&backend| info.twin(backend) == Some(name))
    };
    let extractor = extractors()
        .find(is_named)
        .ok_or_else(|| format!("there is no extractor '{name}'"))?;
    let mut options = extractor.options.iter();
    match options.any(|option| option.name.eq_ignore_ascii_case(key) || option.alias == Some(key)) {
        true => Ok(()),
        false => Err(format!("{name} has no such option")),
    }
}
