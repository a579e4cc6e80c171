//! Decodes a moment again, and has it prepared as it was for its score, with a map of its damage.

use image::RgbImage;
use vmaf_twin::meter::{Input, InputInfo, Outcome, Settings};
use vmaf_twin::{FeatureSpec, Frame, Meter, Transfer};

use super::Videos;
use super::video::Video;
use crate::failure::{Failure, Status};
use crate::measured::Measured;
use crate::series::Moment;
use crate::still::Still;

/// Those that map their own scores.
const MAPPING: [&str; 4] = ["butteraugli", "ssimulacra2", "cvvdp", "cambi"];

/// For the encode at this position.
pub fn still(
    run: &Settings,
    videos: &Videos,
    position: usize,
    measured: &Measured,
    moment: Moment,
) -> Result<Still, Failure> {
    let (key, features) = (
        &measured.series[0].key,
        measured.results.features.as_deref().unwrap_or_default(),
    );
    let frames = [
        (videos.reference(), moment.place.reference_frame),
        (
            Some(&videos.distorted()[position]),
            moment.place.distorted_frame,
        ),
    ];
    if let Some(video) = frames
        .iter()
        .filter_map(|(video, _)| *video)
        .find(|video| video.is_a_stream())
    {
        return Err(video.failure(
            Status::Failed,
            "pictures of the worst frames need a file, since they are decoded again",
        ));
    }
    let readings = frames.map(|(video, number)| {
        video
            .zip(number)
            .map(|(video, number)| (video, number, video.read(number, None)))
    });
    let [reference, distorted] = readings.map(|reading| {
        reading
            .map(|(video, number, mut frames)| next(video, number, &mut frames))
            .transpose()
    });
    let (reference, Some(distorted)) = (reference?, distorted?) else {
        return Err(Status::Failed.because("the worst frame has no number"));
    };

    // The user may have said that untagged video is HDR.
    let is_given = |word: &str| {
        features
            .iter()
            .any(|feature| feature.contains(&format!("transfer={word}")))
    };
    let given = [("pq", Transfer::Pq), ("hlg", Transfer::Hlg)]
        .into_iter()
        .find(|(word, _)| is_given(word))
        .map(|(_, transfer)| transfer);
    let retagged = |frame: Frame| {
        let mut description = frame.description();
        description.color.transfer = given.or(description.color.transfer);
        frame.with_description(description)
    };
    let (reference, distorted) = (reference.map(retagged), retagged(distorted));

    let mut settings = Settings::default();
    settings.preparation.clone_from(&run.preparation);
    settings.surveys.extend(run.surveys.get(position).cloned());
    (
        settings.returns_pictures,
        settings.request.maps,
        settings.request.adapt_features,
    ) = (true, true, true);
    settings.request.models.clear();
    let own = MAPPING.into_iter().find(|name| key.starts_with(name));
    let asked = run
        .request
        .features
        .iter()
        .find(|feature| own.is_some_and(|name| feature.name() == name))
        .cloned();
    let mapping = asked.or(reference
        .as_ref()
        .map(|_| FeatureSpec::new(own.unwrap_or(MAPPING[0]))));
    let mut take = |feature| {
        settings.request.features = vec![feature];
        measure(settings.clone(), reference.clone(), distorted.clone())
    };
    // Pictures that are too small for a map are still shown. siti takes any, and needs no reference.
    mapping
        .and_then(|feature| take(feature).ok())
        .map_or_else(|| take(FeatureSpec::new("siti")), Ok)
}

fn next<T>(
    video: &Video,
    number: u64,
    frames: &mut impl Iterator<Item = (Frame, T)>,
) -> Result<Frame, Failure> {
    let missing = || {
        video.failure(
            Status::Failed,
            format_args!("its frame {number} cannot be decoded again"),
        )
    };
    frames.next().map(|(frame, _)| frame).ok_or_else(missing)
}

fn measure(
    settings: Settings,
    reference: Option<Frame>,
    distorted: Frame,
) -> Result<Still, Failure> {
    let has_reference = reference.is_some();
    let mut meter = Meter::new(
        settings,
        has_reference.then(InputInfo::default),
        vec![InputInfo::default()],
    )?;
    if let Some(frame) = reference {
        meter.push(Input::Reference, frame, Default::default(), ())?;
    }
    meter.push(Input::Distorted(0), distorted, Default::default(), ())?;
    meter.finish()?;
    let (mut pictures, mut map) = (None, None);
    while let Some((_, outcome)) = meter.poll()? {
        match outcome {
            Outcome::Prepared(frames) => pictures = Some(*frames),
            Outcome::Scored(pair) => map = pair.scores.maps().first().cloned(),
            _ => {}
        }
    }
    let [reference, distorted] = pictures
        .ok_or_else(|| Status::Failed.because("the worst frame cannot be prepared again"))?;
    let view = |frame: &Frame, partner| -> Result<_, Failure> {
        let format = frame.format();
        Ok(
            RgbImage::from_vec(format.width(), format.height(), frame.to_srgb(partner)?)
                .expect("three bytes for each pixel"),
        )
    };
    Ok(Still {
        reference: has_reference
            .then(|| view(&reference, &distorted))
            .transpose()?,
        distorted: view(&distorted, &reference)?,
        map,
    })
}
