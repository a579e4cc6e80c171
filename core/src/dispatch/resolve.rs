//! Turns the names in a request into extractors with checked options.

use crate::error::{bail, error, listed};
use crate::extractor::{Options, Reads, Stream};
use crate::model::Model;
use crate::warning::warning;
use crate::{
    Backend, Description, ExtractorInfo, FeatureSpec, ModelSpec, Request, Result, Threads, Warning,
    extractors,
};

/// An extractor with one set of options, registered once however many models and features ask.
pub(crate) struct Instance {
    pub extractor: &'static ExtractorInfo,
    pub options: Options,
    /// Who asked first, for messages.
    pub subject: String,
    pub for_model: bool,
    /// Whether it was asked for as a feature, also if a model needs it.
    pub is_named: bool,
    /// The back end whose twin was asked for by its own name.
    pub named_twin: Option<Backend>,
    /// Why its twin has failed its [trial](super::trial).
    pub objection: Option<String>,
}

impl Instance {
    pub fn reads(&self) -> Reads {
        (self.extractor.reads)(&self.options)
    }
}

/// A model, and the keys of the values that it takes.
pub(crate) struct BoundModel {
    pub name: String,
    pub model: Model,
    pub input_keys: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Resolved {
    pub instances: Vec<Instance>,
    pub models: Vec<BoundModel>,
    pub warnings: Vec<Warning>,
}

impl Resolved {
    pub fn new(request: &Request) -> Result<Self> {
        Threads::resolve_count(request.threads)?;
        let mut resolved = Self::default();
        if let step @ 2.. = request.subsample
            && step.is_multiple_of(2)
        {
            resolved.warnings.push(warning!(
                EvenSubsample,
                "subsample {step}: an even step can miss the bad frames, because encoders alternate \
                 better and worse ones; use an odd step"
            ));
        }
        for spec in &request.models {
            resolved.add_model(spec)?;
        }
        if !request.predict {
            resolved.models.clear();
        }
        for spec in &request.features {
            resolved.add_feature(spec)?;
        }
        if resolved.instances.is_empty() {
            bail!(
                Request,
                "there is nothing to compute: ask for a model or a feature"
            );
        }
        resolved.describe([Description::default(); 2], request);
        Ok(resolved)
    }

    /// Tells the extractors what the first pair says about itself.
    pub fn describe(&mut self, descriptions: [Description; 2], request: &Request) {
        let stream = Stream {
            wants_map: request.maps,
            ..Stream::default()
        }
        .described(descriptions);
        for instance in &mut self.instances {
            let adapts = request.adapt_features && instance.is_named && !instance.for_model;
            instance.options.set_stream(Stream { adapts, ..stream });
        }
    }

    /// All that the extractors read.
    pub fn reads(&self) -> Reads {
        let each = self.instances.iter().map(Instance::reads);
        each.fold(Reads::default(), Reads::and)
    }

    /// The model or feature that asked for the first extractor of which this is true.
    pub fn first_to_ask(&self, is_wanted: impl Fn(&Instance) -> bool) -> Option<&str> {
        let instance = self.instances.iter().find(|instance| is_wanted(instance))?;
        Some(&instance.subject)
    }

    fn add_model(&mut self, spec: &ModelSpec) -> Result<()> {
        let (name, source) = (spec.name(), spec.source());
        if self.models.iter().any(|bound| bound.name == name) {
            bail!(
                Request,
                "two models are named '{name}': give each its own with name="
            );
        }
        let model = Model::load(spec)?;
        for overload in &spec.overloads {
            let (extractor, _) = find(&overload.name)?;
            Options::parse(extractor.name, extractor.options, &overload.options)?;
            let mut used = model
                .inputs()
                .iter()
                .flat_map(|input| provider(&input.feature));
            if !used.any(|(used, _)| used.name == overload.name) {
                let other = &overload.name;
                warn(
                    &mut self.warnings,
                    warning!(
                        IgnoredOption,
                        "model {name}: the options for {other} are ignored, since the model takes no feature from it"
                    ),
                );
            }
        }
        let mut input_keys = Vec::new();
        for input in model.inputs() {
            let (extractor, key) = provider(&input.feature).ok_or_else(|| {
                let feature = &input.feature;
                error!(
                    Model,
                    "model {source} needs the feature {feature}, which no extractor provides"
                )
            })?;
            let overloads = spec.overloads.iter().filter(|o| o.name == extractor.name);
            let mut settings = input.options.clone();
            settings.extend(overloads.flat_map(|overload| overload.options.clone()));
            let options = Options::parse(extractor.name, extractor.options, &settings)
                .map_err(|cause| error!(Model, "model {source}: {cause}"))?;
            input_keys.push(format!("{key}{}", options.key_suffix()));
            self.register(Instance {
                extractor,
                options,
                subject: format!("model {name}, extractor {}", extractor.name),
                for_model: true,
                is_named: false,
                named_twin: None,
                objection: None,
            })?;
        }
        self.models.push(BoundModel {
            name: name.to_owned(),
            model,
            input_keys,
        });
        Ok(())
    }

    fn add_feature(&mut self, spec: &FeatureSpec) -> Result<()> {
        let (extractor, named_twin) = find(&spec.name)?;
        self.register(Instance {
            extractor,
            options: Options::parse(&spec.name, extractor.options, &spec.options)?,
            subject: format!("feature {}", spec.name),
            for_model: false,
            is_named: true,
            named_twin,
            objection: None,
        })
    }

    fn register(&mut self, new: Instance) -> Result<()> {
        (new.extractor.check)(&new.options)?;
        let suffix = new.options.key_suffix();
        let same_keys = |old: &&mut Instance| {
            old.extractor.name == new.extractor.name && old.options.key_suffix() == suffix
        };
        let Some(old) = self.instances.iter_mut().find(same_keys) else {
            self.instances.push(new);
            return Ok(());
        };
        old.is_named |= new.is_named;
        for option in old.options.absorb(&new.options) {
            let ignored = warning!(
                IgnoredOption,
                "{}: option '{option}' is ignored, since {} gives the same keys with another value",
                new.subject,
                old.subject
            );
            warn(&mut self.warnings, ignored);
        }
        match (old.named_twin, new.named_twin) {
            (None, Some(_)) => (old.named_twin, old.subject) = (new.named_twin, new.subject),
            (Some(first), Some(second)) if first != second => {
                bail!(
                    Request,
                    "{} and {} would give the same keys",
                    old.subject,
                    new.subject
                );
            }
            _ => {}
        }
        Ok(())
    }
}

fn warn(warnings: &mut Vec<Warning>, warning: Warning) {
    if !warnings.contains(&warning) {
        warnings.push(warning);
    }
}

/// The extractor that provides a model's feature, and the feature's key.
pub(crate) fn provider(feature: &str) -> Option<(&'static ExtractorInfo, &'static str)> {
    extractors().find_map(|extractor| {
        let provided = extractor
            .features
            .iter()
            .find(|provided| provided.name == feature)?;
        Some((extractor, provided.key))
    })
}

/// The extractor of this name, or the one whose twin has it, with that twin's back end.
fn find(name: &str) -> Result<(&'static ExtractorInfo, Option<Backend>)> {
    for extractor in extractors() {
        let twin = Backend::DEVICES
            .iter()
            .copied()
            .find(|&b| extractor.twin(b) == Some(name));
        if twin.is_some() || extractor.name == name {
            return Ok((extractor, twin));
        }
    }
    if let Some((_, ending)) = name.rsplit_once('_') {
        Backend::refuse_reserved(ending)?;
    }
    let known = listed(extractors().map(|extractor| extractor.name));
    bail!(
        Request,
        "unknown feature '{name}'; the extractors are {known}"
    )
}
