//! The inputs of a meter, and what is known of each.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Backend, Description, Format};

/// One of a meter's inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Input {
    /// The source that the others are compared with.
    Reference,
    /// A distorted input, by its position in the meter's list.
    Distorted(usize),
    /// The reference, for the distorted input at this position alone. It lets a host pace each one as
    /// in a run of its own. Those that get clones of a frame in turn still share the work on it.
    ReferenceOf(usize),
}

impl Input {
    /// One side of the pairs of the distorted input at this position.
    pub fn of(position: usize, side: Side) -> Self {
        match side {
            Side::Reference => Self::ReferenceOf(position),
            Side::Distorted => Self::Distorted(position),
        }
    }

    /// Its side in any pair.
    pub fn side(self) -> Side {
        match self {
            Self::Reference | Self::ReferenceOf(_) => Side::Reference,
            Self::Distorted(_) => Side::Distorted,
        }
    }
}

impl From<Side> for Input {
    /// For a meter with one distorted input.
    fn from(side: Side) -> Self {
        match side {
            Side::Reference => Self::Reference,
            Side::Distorted => Self::Distorted(0),
        }
    }
}

/// One of the two frames of a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Side {
    Reference,
    Distorted,
}

impl Side {
    /// In the order in which they index arrays.
    pub const BOTH: [Side; 2] = [Side::Reference, Side::Distorted];

    /// The opposite one.
    pub fn other(self) -> Side {
        match self {
            Side::Reference => Side::Distorted,
            Side::Distorted => Side::Reference,
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Side::Reference => "reference",
            Side::Distorted => "distorted",
        })
    }
}

/// What a report says of one input. The host sets what it knows, and the meter adds the rest.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct InputInfo {
    /// Its file's path, or any other name that the user knows it by.
    pub name: Option<String>,
    /// The codec that it was decoded from.
    pub codec: Option<String>,
    /// What decoded it: `software`, or a hardware decoder such as `nvdec`.
    pub decoder: Option<String>,
    /// How many of its frames software decoded, to relieve a hardware `decoder`.
    pub software_frames: Option<u64>,
    /// In bits a second.
    pub bit_rate: Option<u64>,
    /// The size of its file.
    pub bytes: Option<u64>,
    /// The source's format. Unless the host sets it, it is that of the frames.
    pub format: Option<Format>,
    /// What the source states. Unless the host sets it, it is that of the first pair's frame.
    pub description: Option<Description>,
    /// Each change that was made to the pictures before they were scored, in words.
    pub preparation: Vec<String>,
    /// In results: where the meter made its own changes, if it made any.
    pub prepared_on: Option<Backend>,
    /// In results: how many frames it had, paired or not. `None` if its rest was left unread.
    pub frames: Option<u64>,
}

impl InputInfo {
    /// An input of which only the name is known.
    pub fn named(name: impl Into<String>) -> Self {
        Self {
            name: Some(name.into()),
            ..Self::default()
        }
    }

    /// A URI as it may be shown: without the user, the password and the query, since any parameter may be a token.
    pub fn without_secrets(uri: &str) -> String {
        let Some((scheme, rest)) = uri.split_once("://") else {
            return uri.to_owned();
        };
        let (authority, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let host = authority.rsplit('@').next().unwrap_or_default();
        let port = host.rsplit_once(':').filter(|_| !host.ends_with(']'));
        // An invalid port with a later '@' means that `host` is really the user and the start of a password
        // that contains an unescaped character.
        if tail.contains('@') && port.is_some_and(|(_, port)| port.parse::<u16>().is_err()) {
            return format!("{scheme}://");
        }
        let path = tail.split(['?', '#']).next().unwrap_or_default();
        format!("{scheme}://{host}{path}")
    }

    /// How messages refer to it.
    pub(super) fn title(&self, side: Side) -> String {
        match (&self.name, side) {
            (None, _) => format!("the {side} video"),
            (Some(name), Side::Reference) => format!("the reference '{name}'"),
            (Some(name), Side::Distorted) => format!("the distorted video '{name}'"),
        }
    }
}
