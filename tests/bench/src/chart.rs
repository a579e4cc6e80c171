//! The default model's ratios against libvmaf, as bars.

use crate::run::{Program, VMAF};
use crate::table::Outcome;

const LABELS: f64 = 290.0;
const BARS: f64 = 380.0;
const LINE: usize = 24;

pub fn svg(outcomes: &[Outcome]) -> String {
    let shown: Vec<_> = outcomes
        .iter()
        .filter(|outcome| {
            outcome.row.against.program == Program::Libvmaf
                && outcome.row.ours.work.starts_with(VMAF)
        })
        .collect();
    let unit = BARS
        / shown
            .iter()
            .map(|outcome| outcome.ratio())
            .fold(1.0, f64::max);
    let (width, height, peer) = (
        LABELS + BARS + 60.0,
        LINE * (shown.len() + 1) + 8,
        LABELS + unit,
    );
    let bar = |(index, outcome): (usize, &&Outcome)| {
        let (name, ratio, top) = (&outcome.row.name, outcome.ratio(), LINE * (index + 1));
        let (length, baseline) = (ratio * unit, top + 14);
        format!(
            "<text x='{LABELS}' dx='-8' y='{baseline}' text-anchor='end'>{name}</text>\
             <rect x='{LABELS}' y='{top}' width='{length:.1}' height='18' fill='#2b7bba'/>\
             <text x='{:.1}' dx='6' y='{baseline}'>{ratio:.1}×</text>\n",
            LABELS + length
        )
    };
    let bars: String = shown.iter().enumerate().map(bar).collect();
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' font-family='sans-serif' font-size='13'>\n\
         <rect width='100%' height='100%' fill='white'/>\n{bars}\
         <path d='M{peer:.1} 20V{height}' stroke='black' stroke-dasharray='3'/>\
         <text x='{peer:.1}' y='14' text-anchor='middle'>libvmaf</text>\n</svg>\n"
    )
}
