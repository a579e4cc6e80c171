//! Holds the twins' short cuts against the definition, at the hard cases.

use super::gpu::limit_words;
use super::hard_cases;
use crate::Backend;
use crate::backend::gpu::probe;

include!(concat!(env!("OUT_DIR"), "/adm_probe.rs"));

fn check(backend: Backend) {
    for (entry, is_finest) in [(&FINEST, true), (&COARSER, false)] {
        let cases = hard_cases::cases(is_finest);
        for limit in hard_cases::LIMITS {
            let (words, count) = (bytemuck::pod_collect_to_vec(&cases), cases.len());
            let found = probe::sums(backend, count, move |passes| {
                let params = Params {
                    limits: limit_words([limit]),
                    edges: passes.table(words.clone()),
                    count: count as i32,
                };
                passes.add(entry, (count, 1), (128, 1), params);
            });
            for (&case, found) in cases.iter().zip(found) {
                assert_eq!(
                    bytemuck::cast::<_, [i32; 2]>(found),
                    hard_cases::kept(case, limit),
                    "{case:?} {limit}"
                );
            }
        }
    }
}

probe::on_each_device!(check);
