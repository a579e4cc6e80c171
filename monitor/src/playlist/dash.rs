//! The representations of a DASH manifest.
//!
//! They have no URIs of their own, and GStreamer always starts with the smallest. So each is played from an
//! excerpt: a local copy of the manifest that lists it alone, and that we keep up to date.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use roxmltree::Node;
use tempfile::TempDir;

use super::{Variant, download::Document, resolve, timeline::Timeline};
use crate::source::{Source, file_uri};

const FILE: &str = "playlist";

pub struct Excerpt {
    pub uri: String,
    /// Only its owner can read it, since the manifest's URI may hold a secret.
    folder: TempDir,
    id: String,
    is_live: AtomicBool,
    timeline: Mutex<Timeline>,
}

pub fn variants(source: &Source, document: &Document) -> Result<Vec<Variant>> {
    let tree = parse(document)?;
    let period = tree
        .root_element()
        .children()
        .rfind(|node| node.has_tag_name("Period"));
    let videos = period
        .into_iter()
        .flat_map(|period| period.descendants())
        .filter(is_video);
    let variants = videos.map(|node| {
        let folder = TempDir::new().context("cannot make a temporary folder")?;
        let excerpt = Excerpt {
            uri: file_uri(folder.path().join(FILE))?,
            folder,
            id: node.attribute("id").unwrap_or_default().to_owned(),
            is_live: AtomicBool::new(false),
            timeline: Mutex::default(),
        };
        excerpt.write(document)?;
        let mut source = source.clone();
        source.excerpt = Some(Arc::new(excerpt));
        let number = |name| inherited(&node, name)?.parse().ok();
        Ok(Variant {
            name: String::new(),
            source,
            height: number("height"),
            bits_a_second: number("bandwidth").unwrap_or(0),
        })
    });
    let variants: Vec<_> = variants.collect::<Result<_>>()?;
    ensure!(!variants.is_empty(), "it lists no video");
    Ok(variants)
}

impl Excerpt {
    /// Whether the manifest changes as it is played.
    pub fn is_live(&self) -> bool {
        self.is_live.load(Ordering::Relaxed)
    }

    /// Returns its text, if that lists the segments.
    pub(super) fn write(&self, document: &Document) -> Result<Option<Vec<u8>>> {
        let tree = parse(document)?;
        let root = tree.root_element();
        self.is_live
            .store(root.attribute("type") == Some("dynamic"), Ordering::Relaxed);
        let is_own =
            |node: &Node| is_video(node) && node.attribute("id").unwrap_or_default() == self.id;
        ensure!(
            root.descendants().any(|node| is_own(&node)),
            "the manifest no longer lists it"
        );
        let as_hls = match self.is_live() {
            true => self
                .timeline
                .lock()
                .unwrap()
                .update(&document.uri, root.descendants().filter(is_own))?,
            false => None,
        };
        let lists_segments = as_hls.is_some() || !self.is_live();
        let text = as_hls.unwrap_or_else(|| with_only(is_own, document, root).into());
        // GStreamer may read it at any time.
        let next = self.folder.path().join("next");
        fs::write(&next, &text)?;
        fs::rename(next, self.folder.path().join(FILE))?;
        Ok(lists_segments.then_some(text))
    }
}

fn parse(document: &Document) -> Result<roxmltree::Document<'_>> {
    roxmltree::Document::parse(&document.text).context("it is no valid DASH manifest")
}

fn inherited<'a>(node: &Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attribute(name).or(node.parent()?.attribute(name))
}

/// Representations for fast forward have only key frames.
fn is_video(node: &Node) -> bool {
    let is_for_tricks = |other: Node| {
        other
            .attribute("schemeIdUri")
            .is_some_and(|scheme| scheme.ends_with("/trickmode"))
    };
    node.has_tag_name("Representation")
        && inherited(node, "mimeType").is_some_and(|kind| kind.starts_with("video/"))
        && !node
            .parent()
            .is_some_and(|set| set.children().any(is_for_tricks))
}

/// The manifest without the other representations, and with an absolute base for its segments.
fn with_only(is_own: impl Fn(&Node) -> bool, document: &Document, root: Node) -> String {
    let base = root.children().find(|node| node.has_tag_name("BaseURL"));
    let base = resolve(
        &document.uri,
        base.and_then(|node| node.text()).unwrap_or("."),
    );

    let mut copied = root.first_child().map_or(0, |node| node.range().start);
    let mut text = format!(
        "{}{}",
        &document.text[..copied],
        maud::html! { BaseURL { (base) } }.0
    );
    for node in root.descendants().filter(Node::is_element) {
        let is_left_out = match node.tag_name().name() {
            "BaseURL" | "Location" | "PatchLocation" => node.parent() == Some(root),
            "AdaptationSet" | "Representation" => !node.descendants().any(|node| is_own(&node)),
            _ => false,
        };
        if is_left_out && node.range().start >= copied {
            text += &document.text[copied..node.range().start];
            copied = node.range().end;
        }
    }
    text + &document.text[copied..]
}
