//! What log lines, metadata keys and reports call the renditions.

use std::collections::HashSet;
use std::fmt::Display;

use vmaf_twin::meter::InputInfo;

use crate::failure::{Failure, Result};

/// One for each rendition. Only a single one may have none.
#[derive(Clone)]
pub struct Names(Vec<Option<String>>);

impl Names {
    const MOST_RENDITIONS: usize = 64;

    /// From the options `renditions`, which is zero if it is not set, and `names`.
    pub fn parse(renditions: usize, names: Option<&str>) -> Result<Self> {
        let given = Vec::from_iter(names.into_iter().flat_map(|list| list.split('|')));
        let (count, most) = (renditions.max(given.len()), Self::MOST_RENDITIONS);
        let refuse = |text| Err(Failure::invalid(text));
        if count > most {
            return refuse(format!("there can be {most} renditions, not {count}"));
        }
        if given.is_empty() {
            let numbered = |position: usize| (count > 1).then(|| position.to_string());
            return Ok(Self((0..count.max(1)).map(numbered).collect()));
        }
        if renditions != 0 && renditions != given.len() {
            let names = given.len();
            return refuse(format!(
                "there are {renditions} renditions, but {names} names"
            ));
        }
        let mut seen = HashSet::new();
        for name in &given {
            if name.is_empty() || name.contains(char::is_control) {
                return refuse(format!(
                    "a rendition's name must be a line of text, not {name:?}"
                ));
            }
            if !seen.insert(name.to_ascii_lowercase()) {
                return refuse(format!(
                    "two renditions are named '{name}'; metadata keys ignore letter case, so the names must differ in more"
                ));
            }
        }
        Ok(Self(given.iter().map(|&name| Some(name.into())).collect()))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn infos(&self) -> Vec<InputInfo> {
        let info = |name: &Option<String>| name.as_ref().map(InputInfo::named).unwrap_or_default();
        self.0.iter().map(info).collect()
    }

    /// A rendition's name, if there are several to tell apart.
    pub fn label(&self, position: usize) -> Option<&str> {
        self.0[position].as_deref().filter(|_| self.count() > 1)
    }

    /// A line about a rendition.
    pub fn introduce(&self, position: usize, text: impl Display) -> String {
        match self.label(position) {
            Some(name) => format!("{name}: {text}"),
            None => text.to_string(),
        }
    }

    pub fn blame(&self, position: usize, failure: Failure) -> Failure {
        Failure {
            message: self.introduce(position, failure.message),
            ..failure
        }
    }
}
