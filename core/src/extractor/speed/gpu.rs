use super::params::{CHANGE_ROWS, ENTRIES, FACTOR_WORDS, ORDER, THREADS};
use super::plan::{Plan, Subject};
use crate::backend::gpu::Passes;
use crate::extractor::float::{CENTRED, DevicePair, sample_unit};

mod change {
    include!(concat!(env!("OUT_DIR"), "/speed_change.rs"));
}

mod detail {
    include!(concat!(env!("OUT_DIR"), "/speed_detail.rs"));
}

mod covariance {
    include!(concat!(env!("OUT_DIR"), "/speed_covariance.rs"));
}

mod factor {
    include!(concat!(env!("OUT_DIR"), "/speed_factor.rs"));
}

mod score {
    include!(concat!(env!("OUT_DIR"), "/speed_score.rs"));
}

pub(super) fn add_passes(plan: &Plan, passes: &mut Passes, first_sum: usize) {
    let details = add_details(plan, passes);
    let (width, height) = (plan.size.0 as i32, plan.size.1 as i32);
    let (planes, sums) = (plan.planes(), passes.sum(first_sum));

    let matrices = passes.reserve(planes * ENTRIES as usize);
    let params = covariance::Params {
        width,
        height,
        details,
        matrices,
    };
    let lower_triangle = (ENTRIES + ORDER) as usize / 2;
    passes.add(
        &covariance::COVARIANCE,
        (lower_triangle, planes),
        (1, 1),
        params,
    );

    let factors = passes.reserve(planes * FACTOR_WORDS as usize);
    let params = factor::Params {
        matrices,
        factors,
        sums,
    };
    passes.add(&factor::FACTOR, (planes, 1), (1, 1), params);

    let params = score::Params {
        width,
        height,
        details,
        factors,
        sums,
        per_noise: plan.weighting.per_noise,
        noise_entropy: plan.weighting.noise_entropy,
        least_information: plan.weighting.least_information,
        shares: plan.weighting.shares,
        kept_rounding: plan.weighting.kept_rounding,
    };
    passes.add(
        &score::SCORE,
        (plan.blocks(), plan.channels()),
        (THREADS, 1),
        params,
    );
}

/// Returns the word at which the details start, one plane after another.
fn add_details(plan: &Plan, passes: &mut Passes) -> u32 {
    let mut reduced = [0; 2];
    for (channel, reduced) in reduced[..plan.channels()].iter_mut().enumerate() {
        let mut pair = match plan.subject {
            Subject::Chroma => DevicePair::of_pictures(plan.format, 1 + channel, CENTRED),
            Subject::Change { to_reference } => add_change(plan, passes, to_reference),
        };
        if let Some(rescaler) = &plan.rescaler {
            pair = pair.rescaled(passes, rescaler);
        }
        *reduced = pair
            .filtered(passes, &plan.reduction, plan.reduced_size)
            .planes;
    }
    let params = detail::Params {
        reduced_width: plan.reduced_size.0 as i32,
        reduced_height: plan.reduced_size.1 as i32,
        width: plan.size.0 as i32,
        height: plan.size.1 as i32,
        reduced,
        details: passes.reserve(plan.planes() * plan.area()),
        taps: passes.table(bytemuck::cast_slice(&plan.local_mean.taps).to_vec()),
        tap_count: plan.local_mean.taps.len() as i32,
    };
    passes.add(
        &detail::DETAIL,
        (plan.area(), plan.planes()),
        (THREADS, 1),
        params,
    );
    params.details
}

fn add_change(plan: &Plan, passes: &mut Passes, to_reference: bool) -> DevicePair {
    let result = DevicePair::reserve(passes, plan.format.component_size(0));
    let params = change::Params {
        width: result.size.0 as i32,
        height: result.size.1 as i32,
        unit: sample_unit(plan.format),
        to_reference: to_reference.into(),
        result: result.planes,
    };
    passes.add(&change::CHANGE, result.size, (THREADS, CHANGE_ROWS), params);
    result
}
