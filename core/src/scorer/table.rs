//! Gathers the finishers' values into each frame's scores, predicts, and pools.

use std::sync::Arc;

use super::Role;
use super::lane::Lane;
use super::pooling::Pool;
use super::scores::Keys;
use crate::dispatch::Resolved;
use crate::error::{bail, error};
use crate::model::Model;
use crate::{FrameScores, Pooled, Result};

/// Where a feature key's values queue up.
struct Column {
    lane: usize,
    unit: usize,
    queue: usize,
}

pub(super) struct Table {
    keys: Arc<Keys>,
    columns: Vec<Column>,
    /// Each model, with the positions of its inputs among the keys.
    models: Vec<(Model, Vec<usize>)>,
    model_inputs: Vec<f64>,
    member_scores: Vec<f64>,
    pools: Vec<Pool>,
    /// The most frames by which a value lags behind the statistics.
    pub delay: usize,
    /// Those of the features that were asked for by name.
    pub named_keys: Vec<String>,
}

impl Table {
    pub fn new(resolved: Resolved, lanes: &[Lane]) -> Result<Self> {
        let mut features: Vec<(_, String, _)> = Vec::new();
        let (mut delay, mut named_keys) = (0, Vec::new());
        for (lane, units) in lanes.iter().map(|lane| &lane.units).enumerate() {
            for (unit, entry) in units.iter().enumerate() {
                let suffix = resolved.instances[entry.instance].options.key_suffix();
                for (queue, key) in entry.finisher.keys().into_iter().enumerate() {
                    delay = delay.max(entry.finisher.delay(queue));
                    // libvmaf lists a key when it first has a value, so the late ones come last.
                    let order = (entry.finisher.starts_late(queue), entry.instance, queue);
                    let key = match entry.finisher.takes_suffix(queue) {
                        true => key + &suffix,
                        false if features.iter().all(|(_, other, _)| *other != key) => key,
                        false => bail!(Request, "two features would both give the key {key}"),
                    };
                    named_keys.extend(
                        resolved.instances[entry.instance]
                            .is_named
                            .then(|| key.clone()),
                    );
                    features.push((order, key, Column { lane, unit, queue }));
                }
            }
        }
        features.sort_by_key(|(order, ..)| *order);
        let (mut names, columns): (Vec<_>, Vec<_>) = features
            .into_iter()
            .map(|(_, key, column)| (key, column))
            .unzip();

        let (mut models, mut bootstrap_keys) = (Vec::new(), Vec::new());
        for bound in resolved.models {
            let name = bound.name;
            if names.contains(&name) {
                bail!(
                    Request,
                    "a model cannot be named '{name}': a feature has that key"
                );
            }
            let position = |key: &String| {
                let position = names[..columns.len()].iter().position(|name| name == key);
                position
                    .ok_or_else(|| error!(Model, "model {name} needs {key}, which is not computed"))
            };
            let inputs = bound
                .input_keys
                .iter()
                .map(position)
                .collect::<Result<_>>()?;
            if let Some(bootstrap) = &bound.model.bootstrap {
                bootstrap_keys.extend(bootstrap.keys(&name));
            }
            models.push((bound.model, inputs));
            names.push(name);
        }
        if let Some(key) = names.iter().find(|name| bootstrap_keys.contains(name)) {
            bail!(
                Request,
                "a model cannot be named '{key}': a collection has that key"
            );
        }
        names.extend(bootstrap_keys);
        Ok(Self {
            pools: vec![Pool::default(); names.len()],
            keys: Arc::new(Keys {
                names,
                first_model: columns.len(),
            }),
            columns,
            models,
            model_inputs: Vec::new(),
            member_scores: Vec::new(),
            delay,
            named_keys,
        })
    }

    /// The scores of the oldest frame, if all its values are in.
    pub fn take(&mut self, lanes: &mut [Lane], index: u64, role: Role) -> Option<FrameScores> {
        let columns = if role == Role::Omitted {
            &[]
        } else {
            &self.columns[..]
        };
        if columns
            .iter()
            .any(|c| lanes[c.lane].units[c.unit].queues[c.queue].is_empty())
        {
            return None;
        }
        let mut values = Vec::with_capacity(self.pools.len());
        for column in columns {
            values.extend(lanes[column.lane].units[column.unit].queues[column.queue].pop_front());
        }
        let units = lanes
            .iter_mut()
            .flat_map(|lane| &mut lane.units)
            .filter(|_| role != Role::Omitted);
        let maps = units.filter_map(|unit| unit.maps.pop_front()?).collect();
        if role == Role::Scored {
            self.predict(&mut values);
        } else {
            values.clear();
        }
        for (pool, &value) in self.pools.iter_mut().zip(&values) {
            pool.add(value);
        }
        Some(FrameScores {
            index,
            keys: self.keys.clone(),
            values,
            maps,
            is_skipped: false,
        })
    }

    /// Continues pooling from where `earlier`, which must have the same keys, left off.
    pub fn inherit_pools(&mut self, earlier: &Self) {
        self.pools.clone_from(&earlier.pools);
    }

    /// A feature's value for the frame this far after the oldest, if it is in.
    pub fn peek(&self, lanes: &[Lane], key: &str, ahead: usize) -> Option<f64> {
        let position = self.keys.names.iter().position(|name| name == key)?;
        let column = self.columns.get(position)?;
        let queue = &lanes[column.lane].units[column.unit].queues[column.queue];
        queue.get(ahead).copied()
    }

    /// Appends every model's score and then, as libvmaf orders them, the collections' other values.
    fn predict(&mut self, values: &mut Vec<f64>) {
        let gather = |inputs: &mut Vec<f64>, positions: &[usize], values: &[f64]| {
            inputs.clear();
            inputs.extend(positions.iter().map(|&position| values[position]));
        };
        let inputs = &mut self.model_inputs;
        for (model, positions) in &self.models {
            gather(inputs, positions, values);
            values.push(model.predict(inputs));
        }
        for (model, positions) in &self.models {
            if let Some(bootstrap) = &model.bootstrap {
                gather(inputs, positions, values);
                bootstrap.predict(inputs, &mut self.member_scores, values);
            }
        }
    }

    pub fn keys(&self) -> &[String] {
        &self.keys.names
    }

    pub fn pooled(&self) -> Vec<(String, Pooled)> {
        let named = self.keys.names.iter().zip(&self.pools);
        named
            .filter_map(|(name, pool)| Some((name.clone(), pool.pooled()?)))
            .collect()
    }
}
