//! libvmaf, which defines the right answer.

mod collector;
mod rebuilt;
mod session;

use std::borrow::Borrow;

pub use session::Libvmaf;

use crate::{Pair, Scores};

/// What to ask of libvmaf. Models and features use the command's syntax, without escapes.
///
/// Beside its registered features there are `ssim`, and with 64-bit numbers `wide_ssim` and
/// `wide_psnr_hvs`.
#[derive(Clone, Debug)]
pub struct Oracle {
    pub models: Vec<String>,
    pub features: Vec<String>,
    pub subsample: u32,
    /// All ones, which means scalar code. libvmaf keeps one mask for the whole process.
    pub cpumask: u64,
    /// 0, which means the calling thread. With more, the order of the keys varies.
    pub threads: u32,
}

impl Oracle {
    /// For example `Oracle::new(&["version=vmaf_v0.6.1"], &["psnr=enable_mse=true"])`.
    pub fn new(models: &[&str], features: &[&str]) -> Self {
        let own = |texts: &[&str]| texts.iter().map(|&text| text.to_owned()).collect();
        Self {
            models: own(models),
            features: own(features),
            subsample: 1,
            cpumask: u64::MAX,
            threads: 0,
        }
    }

    /// libvmaf's ciede is wrong for 4:2:2 and for odd sizes: for those, pass [`Picture::to_444`].
    ///
    /// [`Picture::to_444`]: crate::Picture::to_444
    pub fn score(&self, pairs: impl IntoIterator<Item: Borrow<Pair>>) -> Result<Scores, String> {
        Ok(self.run(pairs)?.scores())
    }

    /// The finished run, for its scores or its reports.
    pub fn run(&self, pairs: impl IntoIterator<Item: Borrow<Pair>>) -> Result<Libvmaf, String> {
        let mut libvmaf = Libvmaf::open(self)?;
        for pair in pairs {
            libvmaf.push(pair.borrow())?;
        }
        libvmaf.finish()?;
        Ok(libvmaf)
    }
}
