//! The table of several encodes, as the terminal and the page show it.

use std::io::{self, Write};

use vmaf_twin::Better;
use vmaf_twin::comparison::{Comparison, Encode, Score};

use crate::measured::Measured;
use crate::words::{self, printable};

/// The heading of the last column, which says if something is amiss.
pub const NOTE: &str = "note";

pub struct Column {
    pub heading: String,
    pub is_numeric: bool,
    /// Empty where a fact is not known.
    pub cells: Vec<String>,
}

/// The names come first. Columns with nothing to say are left out.
pub struct Table(pub Vec<Column>);

impl Table {
    pub fn of(all: &[Measured], names: &[&str], comparison: &Comparison) -> Self {
        let mut columns = Vec::new();
        let mut add =
            |heading: &str, is_numeric, cell: &dyn Fn(usize, &Encode) -> Option<String>| {
                let rows = comparison.encodes.iter().enumerate();
                let cells = Vec::from_iter(
                    rows.map(|(row, encode)| printable(&cell(row, encode).unwrap_or_default())),
                );
                if cells.iter().any(|cell| !cell.is_empty()) {
                    columns.push(Column {
                        heading: printable(heading),
                        is_numeric,
                        cells,
                    });
                }
            };
        let has_own_groups = comparison.encodes.iter().any(|encode| {
            encode
                .codec
                .as_ref()
                .is_some_and(|codec| *codec != encode.group)
        });
        add("encode", false, &|row, _| Some(names[row].to_owned()));
        add("group", false, &|_, encode| {
            has_own_groups.then(|| encode.group.clone())
        });
        add("size", true, &|_, encode| {
            Some(format!("{}x{}", encode.width?, encode.height?))
        });
        add("codec", false, &|_, encode| encode.codec.clone());
        add("file", true, &|_, encode| {
            encode.bytes.map(words::file_size)
        });
        add("kbit/s", true, &|_, encode| {
            encode.bit_rate.map(words::kilobits)
        });
        for (position, metric) in comparison.metrics.iter().enumerate() {
            let scores = comparison
                .encodes
                .iter()
                .filter_map(|encode| encode.scores.get(&metric.key));
            let largest = scores.map(|score| score.max.abs()).fold(0.0, f64::max);
            let mut add_scores = |heading, get: fn(&Score) -> Option<f64>| {
                add(heading, true, &|_, encode| {
                    Some(words::score(get(encode.scores.get(&metric.key)?)?, largest))
                })
            };
            add_scores(&metric.key, |score| Some(score.value));
            match metric.better.filter(|_| position == 0) {
                Some(Better::Higher) => {
                    add_scores("p5", |score| score.p5);
                    add_scores("p1", |score| score.p1);
                }
                Some(_) => add_scores("max", |score| Some(score.max)),
                None => {}
            }
        }
        add("worst at", true, &|row, _| {
            Some(words::when(all[row].moments(1).first()?.place))
        });
        add("hull", false, &|_, encode| {
            (encode.on_hull && all.len() > 1).then(|| "yes".into())
        });
        add(NOTE, false, &|row, encode| match encode {
            Encode { frames: 0, .. } => Some("failed".into()),
            Encode {
                complete: false, ..
            } => Some("incomplete".into()),
            Encode {
                comparable: false, ..
            } if all[row].results.reference.is_some() => Some("lacks frames".into()),
            _ if all[row].results.gates.iter().any(|gate| !gate.passed) => {
                Some("gate failed".into())
            }
            _ => (!encode.warnings.is_empty()).then(|| "see warning".into()),
        });
        Self(columns)
    }

    /// With an empty line above and below.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut lines =
            vec![String::new(); 1 + self.0.first().map_or(0, |column| column.cells.len())];
        for column in &self.0 {
            let texts = || std::iter::once(&column.heading).chain(&column.cells);
            let width = texts().map(|text| text.chars().count()).max().unwrap_or(0);
            for (line, text) in lines.iter_mut().zip(texts()) {
                line.push_str(&if column.is_numeric {
                    format!("{text:>width$}  ")
                } else {
                    format!("{text:width$}  ")
                });
            }
        }
        writeln!(
            out,
            "\n{}\n",
            Vec::from_iter(lines.iter().map(|line| line.trim_end())).join("\n")
        )
    }
}
