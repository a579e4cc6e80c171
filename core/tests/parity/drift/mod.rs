//! Where a bound is wider than its extractor's usual one, the oracle's own rounding must be the cause.
//!
//! Two programs that each lie within some distance of a double-precision result may differ by twice
//! that. So a bound may be at most twice the distance that the oracle is found to have.

mod grid;
mod speed;
mod ssimulacra2;

use vmaf_twin::Chroma::Yuv420;
use vmaf_twin_testkit::Content::{self, Banded, Checkerboard, Flat, Natural, Stripes};
use vmaf_twin_testkit::libtest_mimic::{Failed, Trial};
use vmaf_twin_testkit::{Bound, Pair, clip};

use crate::case::Case;
use crate::{exceptions, float};
use grid::Grid;

pub fn trials() -> [Trial; 5] {
    [
        Trial::test("speed_chroma::drift", of_speed_chroma),
        Trial::test("speed_temporal::drift", of_speed_temporal),
        Trial::test("float_vif::drift", of_vif_sums),
        Trial::test("float_adm::drift", of_adm_sums),
        Trial::test("ssimulacra2::drift", of_ssimulacra2),
    ]
}

/// Values of the oracle's, each with its double-precision result.
struct Drift(Vec<[f64; 2]>);

impl Drift {
    /// `exact` gives the values of the key that starts so, in a clip's last frames.
    fn new(
        (feature, key): (&str, &str),
        clips: &[((u32, u32), Content)],
        exact: impl Fn(&[Pair]) -> Vec<f64>,
    ) -> Result<Self, Failed> {
        let (extractor, _) = feature.split_once('=').unwrap_or((feature, ""));
        let mut values = Vec::new();
        for &(size, content) in clips {
            let case = Case::new(clip(size, Yuv420, 8, content)).feature(feature);
            let (_, scores) = exceptions::oracle(extractor, &case);
            let theirs = scores.ok_or("the oracle cannot score it")??;
            let mut keys = theirs.pooled.iter().map(|(key, _)| key);
            let key = keys
                .find(|full| full.starts_with(key))
                .ok_or("no such key")?;
            let both =
                (theirs.series(key).into_iter().rev()).zip(exact(&case.pairs()).into_iter().rev());
            values.extend(both.map(<[f64; 2]>::from));
        }
        Ok(Self(values))
    }

    fn largest(&self, unit: Bound) -> f64 {
        let distances = self.0.iter().map(|&[a, b]| unit.distance(a, b));
        distances.fold(0.0, f64::max)
    }

    /// The oracle itself is further from the truth than this bound allows.
    fn breaks(&self, bound: Bound) -> &Self {
        let drift = self.largest(bound);
        assert!(drift > bound.limit, "it drifts by only {drift:e}");
        self
    }

    /// Far more than the bound would mean that the double-precision result is of something else.
    fn justifies(&self, bound: Bound) {
        let (drift, limit) = (self.largest(bound), bound.limit);
        println!("the oracle drifts by {drift:.1e}, and the bound is {limit:e}");
        assert!((0.5 * limit..10.0 * limit).contains(&drift));
    }
}

fn usual(name: &str) -> Bound {
    let extractor = vmaf_twin::extractors().find(|extractor| extractor.name == name);
    Bound::on_cpu(extractor.expect("it is registered"))
}

fn of_speed_chroma() -> Result<(), Failed> {
    let drift = |scale: f64, clips| {
        let feature = format!("speed_chroma=speed_kernelscale={scale}");
        let exact = |(a, b): &Pair| speed::score([a, b].map(|one| Grid::of(one, 1)), scale);
        Drift::new((&feature, "speed_chroma_u"), clips, |pairs| {
            pairs.iter().map(exact).collect()
        })
    };
    drift(1.0, &[((432, 432), Natural), ((432, 432), Banded)])?
        .breaks(usual("speed_chroma"))
        .justifies(Bound::of_speed());
    drift(3.7113, &[((448, 436), Natural)])?.justifies(crate::speed::widest_bound());
    Ok(())
}

fn of_speed_temporal() -> Result<(), Failed> {
    let exact = |two: &[Pair]| {
        let change = |(a, b)| Grid::of(a, 0).with(&Grid::of(b, 0), |a, b| a - b);
        speed::score(
            [(&two[0].0, &two[1].0), (&two[0].1, &two[1].1)].map(change),
            1.0,
        )
    };
    let clips = [((216, 216), Natural), ((216, 216), Banded)];
    Drift::new(("speed_temporal", "speed"), &clips, |pairs| {
        pairs.windows(2).map(exact).collect()
    })?
    .breaks(usual("speed_temporal"))
    .justifies(Bound::of_speed());
    Ok(())
}

/// The reference's information at the finest scale.
fn of_vif_sums() -> Result<(), Failed> {
    let exact = |(reference, _): &Pair| {
        let luma = Grid::of(reference, 0);
        let [means, squares] =
            [&luma, &luma.with(&luma, |a, b| a * b)].map(|grid| grid.blurred(17, 3.4, 1));
        let bits = |square: f64, mean: f64| (1.0 + (square - mean * mean) / 2.0).max(2.0).log2();
        squares.with(&means, bits).values.iter().sum()
    };
    let subject = ("float_vif=debug=true", "vif_den_scale0");
    Drift::new(subject, &[((640, 360), Natural)], |pairs| {
        pairs.iter().map(exact).collect()
    })?
    .breaks(usual("float_vif"))
    .justifies(float::VIF_SUM_BOUND);
    Ok(())
}

/// The reference's detail at the finest scale, which large weights take into the thousands.
fn of_adm_sums() -> Result<(), Failed> {
    let root = 3f64.sqrt();
    let low = [1.0 + root, 3.0 + root, 3.0 - root, 1.0 - root].map(|tap| tap / 32f64.sqrt());
    let high = [low[3], -low[2], low[1], -low[0]];
    let exact = |(reference, _): &Pair| {
        let luma = Grid::of(reference, 0);
        let inner = |side: usize| side / 20 - 1..side / 2 - (side / 20 - 1);
        let norm = |[across, down]: [[f64; 4]; 2]| {
            let cube = |x: usize, y: usize| {
                let at = |k: usize| luma.at(2 * x + k % 4 - 1, 2 * y + k / 4 - 1);
                let terms = (0..16).map(|k| across[k % 4] * down[k / 4] * at(k));
                (10.0 * terms.sum::<f64>()).abs().powi(3)
            };
            let row = |y| inner(luma.width).map(|x| cube(x, y)).sum::<f64>();
            inner(luma.height).map(row).sum::<f64>().cbrt()
        };
        norm([low, high]) + norm([high, low]) + norm([high, high])
    };
    let feature = "float_adm=debug=true:adm_noise_weight=0:adm_f1s0=10:adm_f2s0=10";
    let clips = [Natural, Checkerboard].map(|content| ((640, 360), content));
    Drift::new((feature, "adm_den_scale0"), &clips, |pairs| {
        pairs.iter().map(exact).collect()
    })?
    .breaks(usual("float_adm"))
    .justifies(float::ADM_SUM_BOUND);
    Ok(())
}

fn of_ssimulacra2() -> Result<(), Failed> {
    use crate::ssimulacra2::{FLAT_BOUND, linear};
    let exact = |(a, b): &Pair| ssimulacra2::score([a, b].map(|one| linear(one, 0)));
    let drift = |clips| {
        Drift::new(("ssimulacra2", "ssimulacra2"), clips, |pairs| {
            pairs.iter().map(exact).collect()
        })
    };
    drift(&[((256, 144), Natural), ((256, 144), Banded)])?.justifies(usual("ssimulacra2"));
    let flat = [Flat, Stripes, Checkerboard].map(|content| ((256, 144), content));
    drift(&flat)?.justifies(FLAT_BOUND);
    Ok(())
}
