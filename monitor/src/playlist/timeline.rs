//! Turns the segment timeline of a live DASH representation into an HLS playlist.
//!
//! GStreamer's DASH demuxer (1.22 to 1.26) loses its place once such a timeline no longer starts at zero, and
//! then skips most segments.

use anyhow::{Result, ensure};
use m3u8_rs::{Map, MediaPlaylist, MediaSegment};
use roxmltree::Node;

use super::resolve;

/// A player starts near the end, and a manifest can list a whole day.
const SEGMENTS_KEPT: usize = 64;
const MOST_SEGMENTS: u64 = 1 << 20;

/// The playlist so far. A segment must keep its sequence number, which a manifest does not give.
#[derive(Default)]
pub struct Timeline(MediaPlaylist);

impl Timeline {
    /// Takes the representation in each period of the manifest at `uri`. `None` if it has no timeline.
    pub fn update<'a>(
        &mut self,
        uri: &str,
        periods: impl Iterator<Item = Node<'a, 'a>>,
    ) -> Result<Option<Vec<u8>>> {
        let mut segments = Vec::new();
        for representation in periods {
            let Some(mut own) = segments_of(uri, representation)? else {
                return Ok(None);
            };
            own.iter_mut()
                .take(1)
                .for_each(|first| first.discontinuity = !segments.is_empty());
            segments.append(&mut own);
        }
        segments.drain(..segments.len().saturating_sub(SEGMENTS_KEPT));
        let earlier = &self.0.segments;
        let gone = earlier
            .iter()
            .take_while(|old| segments.first().is_none_or(|first| first.uri != old.uri));
        self.0 = MediaPlaylist {
            version: Some(6),
            media_sequence: self.0.media_sequence + gone.count() as u64,
            target_duration: segments
                .iter()
                .map(|segment| segment.duration.ceil() as u64)
                .fold(1, u64::max),
            segments,
            ..MediaPlaylist::default()
        };
        let mut text = Vec::new();
        self.0.write_to(&mut text)?;
        Ok(Some(text))
    }
}

fn child<'a>(node: Node<'a, 'a>, name: &str) -> Option<Node<'a, 'a>> {
    node.children().find(|child| child.has_tag_name(name))
}

fn segments_of(uri: &str, representation: Node) -> Result<Option<Vec<MediaSegment>>> {
    let templates = || {
        representation
            .ancestors()
            .filter_map(|node| child(node, "SegmentTemplate"))
    };
    let attribute = |name| templates().find_map(|template| template.attribute(name));
    let Some((media, timeline)) =
        attribute("media").zip(templates().find_map(|own| child(own, "SegmentTimeline")))
    else {
        return Ok(None);
    };
    let whole = |text: Option<&str>| text?.parse::<u64>().ok();
    let bases = Vec::from_iter(
        representation
            .ancestors()
            .filter_map(|node| child(node, "BaseURL")?.text()),
    );
    let base = bases
        .iter()
        .rev()
        .fold(uri.to_owned(), |base, next| resolve(&base, next));

    let (mut spans, mut time) = (Vec::new(), 0);
    for run in timeline.children().filter(|node| node.has_tag_name("S")) {
        let [start, length, repeats] = ["t", "d", "r"].map(|name| whole(run.attribute(name)));
        let (length, repeats) = (length.unwrap_or(0), repeats.unwrap_or(0));
        ensure!(
            repeats.saturating_add(spans.len() as u64) < MOST_SEGMENTS,
            "it lists too many segments"
        );
        time = start.unwrap_or(time);
        for _ in 0..=repeats {
            spans.push((time, length));
            time = time.saturating_add(length);
        }
    }
    let [first, scale] =
        ["startNumber", "timescale"].map(|name| whole(attribute(name)).unwrap_or(1));
    let segment = |(position, &(time, length)): (usize, &(u64, u64))| {
        let locate = |template| {
            resolve(
                &base,
                &filled(
                    template,
                    representation,
                    first.saturating_add(position as u64),
                    time,
                ),
            )
        };
        MediaSegment {
            uri: locate(media),
            duration: length as f32 / scale.max(1) as f32,
            map: attribute("initialization").map(|template| Map {
                uri: locate(template),
                ..Map::default()
            }),
            ..MediaSegment::default()
        }
    };
    let newest = spans
        .iter()
        .enumerate()
        .skip(spans.len().saturating_sub(SEGMENTS_KEPT));
    Ok(Some(newest.map(segment).collect()))
}

/// Every second part between dollar signs is a name, perhaps with a width, as in `$Number%05d$`.
fn filled(template: &str, representation: Node, number: u64, time: u64) -> String {
    let value = |field: &str| {
        let (name, format) = field.split_once('%').unwrap_or((field, ""));
        let width = usize::from(format.trim_end_matches('d').parse::<u8>().unwrap_or(0));
        let own = |name| representation.attribute(name).unwrap_or_default();
        match name {
            "RepresentationID" => own("id").to_owned(),
            "Bandwidth" => format!("{:0>width$}", own("bandwidth")),
            "Number" => format!("{number:0width$}"),
            "Time" => format!("{time:0width$}"),
            _ => "$".to_owned(),
        }
    };
    let parts = template.split('$').enumerate();
    parts
        .map(|(position, part)| {
            if position % 2 == 0 {
                part.to_owned()
            } else {
                value(part)
            }
        })
        .collect()
}
