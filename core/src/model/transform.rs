//! A model's optional last step, such as the mapping for phone screens.

use serde::Deserialize;

/// A polynomial, then a piecewise linear map, then a bound by the input.
#[derive(Deserialize)]
pub(super) struct Transform {
    #[serde(default)]
    pub enabled: bool,
    p0: Option<f64>,
    p1: Option<f64>,
    p2: Option<f64>,
    knots: Option<Vec<[f64; 2]>>,
    /// The format spells these two as the strings "true" and "false".
    out_lte_in: Option<String>,
    out_gte_in: Option<String>,
}

impl Transform {
    pub fn check(&self) -> Result<(), &'static str> {
        let rises = |pair: &[[f64; 2]]| pair[0][0] < pair[1][0] && pair[0][1] <= pair[1][1];
        match &self.knots {
            Some(knots) if knots.len() < 2 || !knots.windows(2).all(rises) => {
                Err("its score_transform needs two or more knots that rise")
            }
            _ => Ok(()),
        }
    }

    pub fn apply(&self, input: f64) -> f64 {
        let mut score = match [self.p0, self.p1, self.p2] {
            [None, None, None] => input,
            terms => {
                let [p0, p1, p2] = terms.map(Option::unwrap_or_default);
                p0 + p1 * input + p2 * input * input
            }
        };
        if let Some(knots) = &self.knots {
            // The first and last segments extend outwards.
            let segment = knots[1..knots.len() - 1].partition_point(|[x, _]| *x <= score);
            let ([x0, y0], [x1, y1]) = (knots[segment], knots[segment + 1]);
            score = y0 + (score - x0) * (y1 - y0) / (x1 - x0);
        }
        let is_set = |flag: &Option<String>| flag.as_deref() == Some("true");
        if is_set(&self.out_lte_in) && score > input || is_set(&self.out_gte_in) && score < input {
            score = input;
        }
        score
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knots_follow_the_polynomial_and_the_bound_comes_last() {
        let text = r#"{"p1": 2, "knots": [[0, 0], [10, 20], [20, 25]], "out_gte_in": "true"}"#;
        let transform: Transform = serde_json::from_str(text).unwrap();
        assert_eq!(
            [-1.0, 2.0, 7.0, 15.0].map(|x| transform.apply(x)),
            [-1.0, 8.0, 22.0, 30.0]
        );
    }
}
