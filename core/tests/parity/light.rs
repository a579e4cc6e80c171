//! The metrics of light, on every kind of colour.

use vmaf_twin_testkit::libtest_mimic::Trial;

use crate::recorded::{self, Sample};

pub fn trials() -> Vec<Trial> {
    let mut samples = Sample::of_every_colour((131, 77), 2);
    let mut trials = recorded::trials("delta_e_itp", samples.clone());
    let hdr = samples
        .iter()
        .find(|sample| sample.tags == recorded::PQ)
        .unwrap()
        .clone();
    let variants = ["variant=banding", "variant=peaks", "variant=peaks_glare"];
    samples.extend(variants.map(|options| Sample {
        options,
        ..hdr.clone()
    }));
    trials.extend(recorded::trials("pu21", samples));
    trials
}
