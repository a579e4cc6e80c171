//! Decides where each extractor runs, from the devices' descriptions alone.

use super::resolve::{Instance, Resolved};
use crate::backend::DeviceInfo;
use crate::error::bail;
use crate::warning::warning;
use crate::{Backend, BackendChoice, FeatureBackend, Format, Request, Result};

/// Where one instance runs.
pub(crate) type Placed = FeatureBackend;

/// Places each instance, in order, and adds a warning for each fallback and each caveat.
///
/// `chosen` is the back end that the request's choice came to, and `devices` describes it and
/// the back ends of twins that were asked for by name.
pub(crate) fn plan(
    request: &Request,
    resolved: &mut Resolved,
    format: Format,
    chosen: Backend,
    devices: &[&DeviceInfo],
) -> Result<Vec<Placed>> {
    check_format(&resolved.instances, format)?;
    let mut placed = Vec::new();
    for instance in &resolved.instances {
        let subject = &instance.subject;
        if let Some(message) = (instance.extractor.caveat)(&instance.options, format) {
            resolved
                .warnings
                .push(warning!(UnsuitableMetric, "{subject}: {message}"));
        }
        let looked_up = instance.for_model || request.backend != BackendChoice::FirstHardware;
        let wanted = instance
            .named_twin
            .unwrap_or(if looked_up { chosen } else { Backend::Cpu });
        let on_cpu = |fallback| Placed {
            extractor: instance.extractor.name.to_owned(),
            backend: Backend::Cpu,
            fallback,
        };
        if wanted == Backend::Cpu {
            placed.push(on_cpu(None));
            continue;
        }
        let device = devices
            .iter()
            .copied()
            .find(|device| device.backend == wanted);
        placed.push(
            match usable_twin(request, instance, format, wanted, device) {
                Ok(twin) => Placed {
                    extractor: twin.to_owned(),
                    backend: wanted,
                    fallback: None,
                },
                Err(reason) if instance.named_twin.is_some() => {
                    bail!(Unavailable, "{subject}: {reason}")
                }
                Err(reason) if !request.fallback => {
                    bail!(
                        Unavailable,
                        "{subject}: {reason}, and fallback to the CPU is switched off"
                    )
                }
                Err(reason) => {
                    resolved.warnings.push(warning!(
                        Fallback,
                        "{subject}: {reason}; computing it on the CPU"
                    ));
                    on_cpu(Some(reason))
                }
            },
        );
    }
    Ok(placed)
}

/// Of several extractors that need larger pictures, it names the one that needs the largest.
fn check_format(instances: &[Instance], format: Format) -> Result<()> {
    let mut extractors = instances.iter().map(|instance| instance.extractor);
    if let Some(extractor) = extractors.find(|one| one.needs_chroma && !format.has_chroma()) {
        let name = extractor.name;
        bail!(
            Picture,
            "{name} needs chroma, and the pictures are grey (4:0:0)"
        );
    }
    let (width, height) = (format.width(), format.height());
    let needs = instances.iter().filter_map(|instance| {
        let least = (instance.extractor).smallest(&instance.options, format.chroma());
        (width < least[0] || height < least[1]).then_some((least, instance))
    });
    let Some(([across, down], instance)) = needs.max_by_key(|&(least, _)| least) else {
        return Ok(());
    };
    let name = instance.extractor.name;
    let condition = match instance.options.changed().next() {
        Some(_) if down > instance.extractor.min_size => " with these options",
        _ => "",
    };
    bail!(
        Picture,
        "a {width}x{height} picture is too small: {name} needs at least {across}x{down}{condition}"
    )
}

/// The name of the instance's twin, or the reason why it cannot be used.
fn usable_twin(
    request: &Request,
    instance: &Instance,
    format: Format,
    backend: Backend,
    device: Option<&DeviceInfo>,
) -> Result<&'static str, String> {
    if request.gpumask != 0 {
        return Err(format!(
            "{backend} feature extraction is disabled (non-zero --gpumask)"
        ));
    }
    let Some(device) = device else {
        return Err(format!(
            "this twin needs the {backend} backend, and another was named"
        ));
    };
    let extractor = instance.extractor;
    let (Some(name), Some(twins)) = (extractor.twin(backend), &extractor.twins) else {
        return Err(format!(
            "the {backend} backend has no twin of this extractor"
        ));
    };
    let mut changed = instance.options.changed();
    if let Some(option) = changed.find(|option| extractor.is_cpu_only(option)) {
        return Err(format!("{name} cannot honour option '{}'", option.name));
    }
    if let Some(feature) = twins
        .needs
        .iter()
        .find(|need| !device.features.contains(need))
    {
        let feature = feature.name(device.backend);
        return Err(format!("{name} needs {feature}, which this device lacks"));
    }
    let unfit = (!device.fits(format)).then(|| too_large(format));
    match unfit.or(instance.objection.clone()) {
        Some(objection) => Err(format!("{name} {objection}")),
        None => Ok(name),
    }
}

pub(super) fn too_large(format: Format) -> String {
    let (width, height, depth) = (format.width(), format.height(), format.depth());
    format!("cannot run {width}x{height} {depth}-bit pictures with these options")
}
