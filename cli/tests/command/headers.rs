//! Seeded properties of the Y4M parser.

use fastrand::Rng;
use vmaf_twin::{Chroma, ChromaSiting, ColorRange, Description, FieldOrder, Format, Ratio};

use crate::y4m::{Header, SIGNATURE, read_header, skip_frame_line};

/// A header with its tags in any order, among tags that mean nothing to us.
fn random_header(rng: &mut Rng) -> (Vec<u8>, Header) {
    let families = [
        ("mono", "", Chroma::Yuv400),
        ("420", "p", Chroma::Yuv420),
        ("422", "p", Chroma::Yuv422),
        ("444", "p", Chroma::Yuv444),
    ];
    let (family, infix, chroma) = rng.choice(families).unwrap();
    let (width, height, depth) = (rng.u32(1..=16384), rng.u32(1..=16384), rng.u32(8..=16));
    let ending = match (depth, chroma) {
        (8, Chroma::Yuv420) => rng.choice(["", "jpeg", "mpeg2", "paldv"]).unwrap().into(),
        (8, _) => String::new(),
        _ => format!("{infix}{depth}"),
    };
    let (rate, has_full_range) = (rng.u32(0..121), rng.bool().then(|| rng.bool()));
    let mut tags = vec![
        format!("W{width}"),
        format!("H{height}"),
        format!("C{family}{ending}"),
        format!("F{rate}:1"),
    ];
    let range = |is_full| format!("XCOLORRANGE={}", if is_full { "FULL" } else { "LIMITED" });
    tags.extend(has_full_range.map(range));
    let mut description = Description::default();
    description.rate = Ratio::new(rate, 1);
    description.color.range = has_full_range.map(|is_full| {
        if is_full {
            ColorRange::Full
        } else {
            ColorRange::Limited
        }
    });
    description.color.chroma_siting = match ending.as_str() {
        "jpeg" => Some(ChromaSiting::Center),
        "mpeg2" => Some(ChromaSiting::Left),
        "paldv" => Some(ChromaSiting::TopLeft),
        _ => None,
    };
    let orders = [
        ("Ip", Some(FieldOrder::Progressive)),
        ("It", Some(FieldOrder::TopFirst)),
        ("Ib", Some(FieldOrder::BottomFirst)),
        ("I?", None),
        ("", None),
    ];
    let aspects = [("A32:22", Ratio::new(16, 11)), ("A0:0", None), ("", None)];
    let (order, aspect) = (rng.choice(orders).unwrap(), rng.choice(aspects).unwrap());
    (description.field_order, description.pixel_aspect) = (order.1, aspect.1);
    tags.extend([order.0, aspect.0].map(String::from));
    let others = ["XYSCSS=420JPEG", "XLENGTH=9", "XW=7", "Zé", ""];
    tags.extend(others.into_iter().filter(|_| rng.bool()).map(String::from));
    rng.shuffle(&mut tags);
    let header = Header {
        format: Format::new(width, height, chroma, depth).unwrap(),
        description,
    };
    let line = format!(" {}\n", tags.join(" "));
    ([SIGNATURE, line.as_bytes()].concat(), header)
}

#[test]
fn any_order_of_tags_is_read_and_nothing_after_them() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..5000 {
        let (line, header) = random_header(&mut rng);
        let mut rest = &[&line[..], b"FRAME Ip\nW1"].concat()[..];
        assert_eq!(
            read_header(&mut rest),
            Ok(header),
            "{}",
            line.escape_ascii()
        );
        skip_frame_line(&mut rest).unwrap();
        assert_eq!(rest, b"W1");
    }
}

#[test]
fn a_damaged_header_is_read_or_gets_one_short_plain_line() {
    let mut rng = Rng::with_seed(2);
    let mut refused = 0;
    for _ in 0..20_000 {
        let (mut line, _) = random_header(&mut rng);
        let at = rng.usize(..line.len());
        match rng.u8(..3) {
            0 => line[at] = rng.u8(..),
            1 => drop(line.splice(at..at, vec![rng.u8(..); rng.usize(..3000)])),
            _ => line.truncate(at),
        }
        if let Err(message) = read_header(&mut &line[..]) {
            assert!(
                message.len() < 500 && !message.contains(char::is_control),
                "{message:?}"
            );
            refused += 1;
        }
    }
    assert!((8000..18_000).contains(&refused), "{refused}");
}
