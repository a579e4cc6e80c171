//! Reads XML reports.

use roxmltree::{Document, Node};
use serde::de::{DeserializeOwned, IntoDeserializer, value};

use super::{Result, json, number};
use crate::report::StoredReport;
use crate::{FeatureBackend, Receipt};

pub(super) fn parse(text: &str) -> Result<StoredReport> {
    let document =
        Document::parse(text).map_err(|cause| format!("it is not a whole XML report: {cause}"))?;
    let root = document.root_element();
    if !root.has_tag_name("VMAF") {
        return Err("it is XML, but its root is not <VMAF>".into());
    }
    let mut report = StoredReport::empty();
    report.program = root.attribute("version").map(str::to_owned);
    for node in root.descendants() {
        let results = &mut report.results;
        match node.tag_name().name() {
            "params" => {
                let side = |name| number(attribute(node, name)?);
                results.size = Some((side("qualityWidth")?, side("qualityHeight")?));
            }
            "fyi" => results.fps = Some(number(attribute(node, "fps")?)?),
            "frame" => {
                report.add_frame(
                    number(attribute(node, "frameNum")?)?,
                    values(node, "frameNum")?,
                    None,
                );
            }
            "metric" => {
                let values = values(node, "name")?
                    .into_iter()
                    .map(|(method, value)| (method, Some(value)));
                results.metrics.push((
                    attribute(node, "name")?.to_owned(),
                    json::pooled(&values.collect()),
                ));
            }
            "aggregate_metrics" => results.aggregates = values(node, "")?,
            "receipt" => results.receipt = Some(receipt(node)?),
            _ => {}
        }
    }
    Ok(report)
}

fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Result<&'a str> {
    node.attribute(name)
        .ok_or_else(|| format!("<{}> has no {name}", node.tag_name().name()))
}

/// Every attribute but one, as a key and a number.
fn values(node: Node, but: &str) -> Result<Vec<(String, f64)>> {
    let others = node
        .attributes()
        .filter(|attribute| attribute.name() != but);
    others
        .map(|attribute| Ok((unescaped(attribute.name()), number(attribute.value())?)))
        .collect()
}

fn receipt(node: Node) -> Result<Receipt> {
    fn word<T: DeserializeOwned>(node: Node, name: &str) -> Result<T> {
        T::deserialize(attribute(node, name)?.into_deserializer())
            .map_err(|cause: value::Error| cause.to_string())
    }
    let line = |line: Node| {
        Ok(FeatureBackend {
            extractor: word(line, "extractor")?,
            backend: word(line, "backend")?,
            fallback: line.attribute("fallback").map(str::to_owned),
        })
    };
    Ok(Receipt {
        backend_used: word(node, "backend_used")?,
        device: word(node, "device")?,
        frame_import: word(node, "frame_import")?,
        feature_backends: node
            .children()
            .filter(Node::is_element)
            .map(line)
            .collect::<Result<_>>()?,
    })
}

/// The key that an attribute's name stands for: each `_xHHHH_` in it is one character.
fn unescaped(name: &str) -> String {
    let (mut key, mut rest) = (String::new(), name);
    while let Some((before, after)) = rest.split_once("_x") {
        key += before;
        let escape = after
            .split_once('_')
            .filter(|(digits, _)| digits.len() >= 4)
            .and_then(|(digits, tail)| {
                Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, tail))
            });
        match escape {
            Some((character, tail)) => {
                key.push(character);
                rest = tail;
            }
            None => {
                key += "_x";
                rest = after;
            }
        }
    }
    key + rest
}
