//! Support vector regression, from LIBSVM's text form.

use std::collections::HashMap;
use std::str::FromStr;

use crate::memory;

enum KernelFunction {
    Linear,
    Polynomial { gamma: f64, coef0: f64, degree: i32 },
    Radial { gamma: f64 },
    Sigmoid { gamma: f64, coef0: f64 },
}

pub(super) struct Svm {
    function: KernelFunction,
    rho: f64,
    /// For each support vector, its weight and then its coordinates.
    vectors: Vec<f64>,
}

/// libvmaf's own limit.
pub(super) const MAX_FEATURES: usize = 64;

/// In all the support vectors of a file. Zeros need not be written, so its size does not bound them.
pub(super) const MAX_NUMBERS: usize = 1 << 24;

fn number<T: FromStr>(text: &str) -> Result<T, String> {
    let is_finite = text.parse().is_ok_and(f64::is_finite);
    (text.parse().ok().filter(|_| is_finite))
        .ok_or_else(|| format!("its support vector data has '{text}' for a number"))
}

impl Svm {
    /// Takes the numbers that it stores from `room`.
    pub fn parse(text: &str, features: usize, room: &mut usize) -> Result<Self, String> {
        if features > MAX_FEATURES {
            return Err(format!(
                "it has {features} features, over the limit of {MAX_FEATURES}"
            ));
        }
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        let header_lines = lines.by_ref().take_while(|line| *line != "SV");
        let header: HashMap<_, _> = header_lines
            .filter_map(|line| line.split_once(' '))
            .collect();
        let field = |name: &str| {
            let value = header.get(name).map(|value| value.trim());
            value.ok_or_else(|| format!("its support vector data has no {name}"))
        };
        let kind = field("svm_type")?;
        if !matches!(kind, "nu_svr" | "epsilon_svr") {
            return Err(format!("its svm_type is {kind}, which is no regression"));
        }
        let gamma = || number(field("gamma")?);
        let coef0 = || number(field("coef0")?);
        let function = match field("kernel_type")? {
            "linear" => KernelFunction::Linear,
            "polynomial" => KernelFunction::Polynomial {
                gamma: gamma()?,
                coef0: coef0()?,
                degree: number(field("degree")?)?,
            },
            "rbf" => KernelFunction::Radial { gamma: gamma()? },
            "sigmoid" => KernelFunction::Sigmoid {
                gamma: gamma()?,
                coef0: coef0()?,
            },
            other => return Err(format!("its kernel_type {other} is not supported")),
        };

        let numbers = lines.clone().count() * (1 + features);
        *room = (room.checked_sub(numbers)).ok_or_else(|| {
            format!("its support vectors are over the limit of {MAX_NUMBERS} numbers")
        })?;
        memory::require(numbers * size_of::<f64>(), "for its support vectors")
            .map_err(|lack| lack.to_string())?;
        let mut vectors = Vec::with_capacity(numbers);
        for line in lines {
            let start = vectors.len();
            // Coordinates that a line leaves out are zero.
            vectors.resize(start + 1 + features, 0.0);
            for word in line.split_whitespace() {
                let (index, value) = word.split_once(':').unwrap_or(("0", word));
                let coordinate = vectors[start..].get_mut(number::<usize>(index)?);
                *coordinate
                    .ok_or("a support vector has more coordinates than it has features")? =
                    number(value)?;
            }
        }
        let (found, stated) = (vectors.len() / (1 + features), field("total_sv")?);
        if found != number::<usize>(stated)? {
            return Err(format!(
                "it has {found} support vectors, but says that it has {stated}"
            ));
        }
        Ok(Self {
            function,
            rho: number(field("rho")?)?,
            vectors,
        })
    }

    pub fn predict(&self, point: &[f64]) -> f64 {
        let weighted = self.vectors.chunks_exact(1 + point.len()).map(|entry| {
            let pairs = || point.iter().zip(&entry[1..]);
            let dot = || pairs().map(|(a, b)| a * b).sum::<f64>();
            entry[0]
                * match self.function {
                    KernelFunction::Linear => dot(),
                    KernelFunction::Polynomial {
                        gamma,
                        coef0,
                        degree,
                    } => (gamma * dot() + coef0).powi(degree),
                    KernelFunction::Radial { gamma } => {
                        (-gamma * pairs().map(|(a, b)| (a - b) * (a - b)).sum::<f64>()).exp()
                    }
                    KernelFunction::Sigmoid { gamma, coef0 } => (gamma * dot() + coef0).tanh(),
                }
        });
        weighted.sum::<f64>() - self.rho
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINEAR: &str =
        "svm_type nu_svr\nkernel_type linear\ntotal_sv 2\nrho 1\nSV\n2 2:3\n-1 1:4 2:1\n";

    fn parse(text: &str, features: usize) -> Result<Svm, String> {
        Svm::parse(text, features, &mut 6)
    }

    #[test]
    fn missing_coordinates_are_zero() {
        let svm = parse(LINEAR, 2).unwrap();
        assert_eq!(svm.predict(&[1.0, 2.0]), 12.0 - 6.0 - 1.0);
    }

    #[test]
    fn faults_are_named() {
        let cut = LINEAR.strip_suffix("-1 1:4 2:1\n").unwrap();
        for (text, features, expected) in [
            (cut, 2, "1 support vectors"),
            (LINEAR, 1, "more coordinates"),
            (LINEAR, 3, "over the limit"),
            (&LINEAR.replace("rho 1", "rho nan"), 2, "'nan' for a number"),
            (&LINEAR.replace(":4", ":1e999"), 2, "'1e999' for a number"),
        ] {
            let message = parse(text, features).err().unwrap();
            assert!(message.contains(expected), "{message}");
        }
    }
}
