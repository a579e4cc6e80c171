//! Holds the twins' short cuts against the definition, at the hard cases.

use super::gpu::information_params;
use super::params::Sums;
use super::{hard_cases, scalar};
use crate::Backend;
use crate::backend::gpu::probe;

include!(concat!(env!("OUT_DIR"), "/vif_probe.rs"));

fn check(backend: Backend) {
    let cases = hard_cases::moments();
    for limits in hard_cases::LIMITS {
        let (words, count) = (bytemuck::pod_collect_to_vec(&cases), cases.len());
        let found = probe::sums(backend, 3 * count, move |passes| {
            let real = information_params(&limits, passes);
            let params = Params {
                variants: real.variants,
                limits: real.limits,
                squared_limits: real.squared_limits,
                largest_references: real.largest_references,
                quick_gain: real.quick_gain,
                epsilon: real.epsilon,
                log_lines: real.log_lines,
                moments: passes.table(words.clone()),
                count: count as i32,
            };
            passes.add(&PROBE, (count, 1), (128, 1), params);
        });
        for (&moments, found) in cases.iter().zip(found.chunks(3)) {
            let mut sums = Sums::default();
            scalar::add_pixel(&mut sums, moments, &limits);
            assert_eq!(
                found,
                [sums.information, sums.kept[0], sums.kept[1]],
                "{moments:?} {limits:?}"
            );
        }
    }
}

probe::on_each_device!(check);
