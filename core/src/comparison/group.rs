//! Which encodes form one curve.

use std::path::Path;
use std::str::FromStr;

use wildmatch::WildMatch;

use super::Encode;
use crate::error::bail;
use crate::{Error, Result};

const OTHERS: &str = "other";

/// A rule that puts encodes into groups. Of several patterns, the first that fits an encode counts, and
/// each other rule divides the groups further.
///
/// It is parsed from `codec`, `size`, `folder` or `[NAME=]PATTERN`. A pattern fits the names that contain
/// it, and may have the wildcards `*` and `?`.
#[derive(Clone, Debug, PartialEq)]
pub struct Group(Rule);

#[derive(Clone, Debug, PartialEq)]
enum Rule {
    Codec,
    Size,
    Folder,
    Pattern { name: String, pattern: String },
}

impl FromStr for Group {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, pattern) = text.split_once('=').unwrap_or((text, text));
        Ok(Self(match text.trim().to_ascii_lowercase().as_str() {
            "codec" => Rule::Codec,
            "size" => Rule::Size,
            "folder" => Rule::Folder,
            _ if name.trim().is_empty() || pattern.trim().is_empty() => {
                bail!(
                    Request,
                    "a group is codec, size, folder or [NAME=]PATTERN, such as fast=*_veryfast_*"
                )
            }
            _ => Rule::Pattern {
                name: name.trim().to_owned(),
                pattern: pattern.trim().to_owned(),
            },
        }))
    }
}

impl Group {
    /// Fails if it is a pattern that fits none of these names.
    pub fn check<'a>(&self, mut names: impl Iterator<Item = &'a str>) -> Result<()> {
        match &self.0 {
            Rule::Pattern { pattern, .. } if !names.any(|name| fits(pattern, name)) => bail!(
                Request,
                "no encode's name contains '{pattern}'; a group is codec, size, folder, or a part of some encodes' names"
            ),
            _ => Ok(()),
        }
    }

    fn name_of(&self, encode: &Encode) -> Option<String> {
        match &self.0 {
            Rule::Codec => encode.codec.clone(),
            Rule::Size => Some(format!("{}x{}", encode.width?, encode.height?)),
            Rule::Folder => Some(Path::new(&encode.name).parent()?.display().to_string())
                .filter(|folder| !folder.is_empty()),
            Rule::Pattern { name, pattern } => fits(pattern, &encode.name).then(|| name.clone()),
        }
    }
}

fn fits(pattern: &str, name: &str) -> bool {
    WildMatch::new(&format!("*{pattern}*")).matches(name)
}

pub(super) fn name_of(groups: &[Group], encode: &Encode) -> String {
    let by_codec = [Group(Rule::Codec)];
    let rules = if groups.is_empty() { &by_codec } else { groups };
    let (patterns, others): (Vec<_>, Vec<_>) = rules
        .iter()
        .partition(|rule| matches!(rule.0, Rule::Pattern { .. }));
    let by_pattern =
        (!patterns.is_empty()).then(|| patterns.iter().find_map(|rule| rule.name_of(encode)));
    let parts = by_pattern
        .into_iter()
        .chain(others.iter().map(|rule| rule.name_of(encode)));
    Vec::from_iter(parts.map(|part| part.unwrap_or_else(|| OTHERS.to_owned()))).join(" ")
}

/// The encodes' groups in the order of the patterns, and otherwise as they first occur.
pub(super) fn in_order<'a>(
    groups: &[Group],
    encodes: impl Iterator<Item = &'a Encode>,
) -> Vec<&'a str> {
    let mut encodes = Vec::from_iter(encodes);
    let is_own = |group: &Group, encode: &Encode| matches!(&group.0, Rule::Pattern { pattern, .. } if fits(pattern, &encode.name));
    encodes.sort_by_key(|encode| {
        groups
            .iter()
            .position(|group| is_own(group, encode))
            .unwrap_or(usize::MAX)
    });
    let names = encodes.into_iter().map(|encode| encode.group.as_str());
    indexmap::IndexSet::<_>::from_iter(names)
        .into_iter()
        .collect()
}
