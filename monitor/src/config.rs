//! The channels to watch. A configuration file's keys are turned into flags, so both are checked alike.

use std::ffi::OsString;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{Args, CommandFactory, Parser};
use toml::{Table, Value};

use crate::flags::{Common, Flags};

/// A source and its renditions.
pub struct Plan {
    /// Only a configuration file names its channels.
    pub name: Option<String>,
    pub flags: Flags,
}

/// There is at least one.
pub fn channels() -> Result<Vec<Plan>> {
    let flags = Flags::parse();
    let Some(path) = &flags.common.config else {
        if flags.feeds.len() < 2 && !flags.no_reference {
            let text = "give a reference and at least one distorted feed, or --no-reference";
            Flags::command()
                .error(clap::error::ErrorKind::MissingRequiredArgument, text)
                .exit();
        }
        return Ok(vec![Plan { name: None, flags }]);
    };
    ensure!(
        flags.feeds.is_empty(),
        "with --config, the feeds belong in its file"
    );
    read(path).with_context(|| format!("cannot use the configuration '{}'", path.display()))
}

fn read(path: &Path) -> Result<Vec<Plan>> {
    let text = fs::read_to_string(path)?;
    // The error's own words quote the line, which may hold a secret.
    let mut defaults = normalised(text.parse().map_err(|error: toml::de::Error| {
        let before = text
            .get(..error.span().unwrap_or_default().start)
            .unwrap_or_default();
        anyhow!("line {}: {}", before.split('\n').count(), error.message())
    })?)?;
    let channels = match defaults.remove("channel") {
        Some(Value::Table(channels)) if !channels.is_empty() => channels,
        _ => bail!("it has no channel; begin each with a line such as [channel.news]"),
    };
    let common = as_flags(&defaults)?;
    parse(common).context("at its top")?;
    let each = channels.into_iter().map(|(name, own)| {
        let flags = channel(&defaults, own).with_context(|| format!("in the channel '{name}'"))?;
        Ok(Plan {
            name: Some(name),
            flags,
        })
    });
    each.collect()
}

fn channel(defaults: &Table, own: Value) -> Result<Flags> {
    let Value::Table(own) = own else {
        bail!("it must be a table");
    };
    let mut own = normalised(own)?;
    let common = Common::augment_args(clap::Command::new(""));
    if let Some(key) = common
        .get_arguments()
        .filter_map(clap::Arg::get_long)
        .find(|key| own.contains_key(*key))
    {
        bail!("'{key}' holds for all channels, so it belongs at the top of the file");
    }
    let reference = own
        .remove("reference")
        .map(|uri| word("reference", &uri))
        .transpose()?;
    let renditions = match own.remove("renditions") {
        Some(Value::Table(named)) => {
            let each = named
                .iter()
                .map(|(name, uri)| Ok(format!("{name}={}", word(name, uri)?)));
            each.collect::<Result<_>>()?
        }
        Some(list) => words("renditions", &list)?,
        None => Vec::new(),
    };
    let mut all = defaults.clone();
    all.extend(own);
    let mut flags = parse(as_flags(&all)?)?;
    ensure!(!renditions.is_empty(), "it has no 'renditions'");
    ensure!(
        reference.is_some() != flags.no_reference,
        "it needs either a 'reference' or 'no-reference = true'"
    );
    flags.feeds = reference.into_iter().chain(renditions).collect();
    Ok(flags)
}

/// The command line's flags come last, so they win.
fn parse(flags: Vec<String>) -> Result<Flags> {
    let mut given = env::args_os();
    let all = given
        .next()
        .into_iter()
        .chain(flags.into_iter().map(OsString::from));
    Flags::try_parse_from(all.chain(given)).map_err(|error| {
        let text = error.render().to_string();
        let cause = text
            .split("\n\n")
            .next()
            .unwrap_or_default()
            .trim_start_matches("error: ");
        anyhow!(Vec::from_iter(cause.split_whitespace()).join(" "))
    })
}

fn normalised(table: Table) -> Result<Table> {
    let mut normal = Table::new();
    for (key, value) in table {
        let is_new = normal
            .insert(key.to_lowercase().replace('_', "-"), value)
            .is_none();
        ensure!(is_new, "'{key}' is given twice");
    }
    Ok(normal)
}

fn as_flags(table: &Table) -> Result<Vec<String>> {
    let (mut flags, command) = (Vec::new(), Flags::command());
    for (key, value) in table {
        let Some(flag) = command
            .get_arguments()
            .find(|flag| key != "config" && flag.get_long() == Some(key))
        else {
            bail!(
                "'{key}' is no setting here; the settings are the flags that --help lists, and in a channel also \
                 'reference' and 'renditions'"
            );
        };
        match value {
            Value::Boolean(is_set) if !flag.get_action().takes_values() => {
                flags.extend(is_set.then(|| format!("--{key}")))
            }
            _ => flags.extend(
                words(key, value)?
                    .iter()
                    .map(|word| format!("--{key}={word}")),
            ),
        }
    }
    Ok(flags)
}

fn words(key: &str, value: &Value) -> Result<Vec<String>> {
    let all = value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice);
    all.iter().map(|value| word(key, value)).collect()
}

fn word(key: &str, value: &Value) -> Result<String> {
    Ok(match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        _ => bail!("'{key}' must be a text in quotes, or a number"),
    })
}
