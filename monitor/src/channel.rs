//! One source and its renditions. Each feed and each rendition has a thread of its own.

use std::sync::{Arc, Mutex};
use std::thread::{self, Scope};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use vmaf_twin::meter::{InputInfo, Pairing, Settings, Side};
use vmaf_twin::{Backend, Chroma, Format, Meter};

use crate::board::{Entry, Labels};
use crate::flags::{Decoder, Flags};
use crate::inlet::{Arrival, Inlet, Timeline};
use crate::playlist::{self, Variant};
use crate::rendition::Rendition;
use crate::source::{Source, split_name};
use crate::watcher::{SourceHistory, Watcher};
use crate::{Process, config::Plan, decoding::Decoders, feed::Feed, nvdec::Nvdec, survey};

/// A rendition's feed, with the name that it has in labels and in the log.
type Named = (Option<String>, Source);

pub struct Channel {
    name: Option<String>,
    pub flags: Flags,
    pub settings: Settings,
    pub decoders: Decoders,
    /// `None` if every feed is a file.
    pub timeline: Option<Timeline>,
    reference: Option<Source>,
    renditions: Vec<Named>,
    references: Inlet,
    source_history: SourceHistory,
}

impl Channel {
    /// Finds every fault that can be found without a frame.
    pub fn new(plan: Plan) -> Result<Self> {
        let place = plan
            .name
            .as_ref()
            .map(|name| format!("in the channel '{name}'"));
        Self::of_plan(plan).map_err(|error| place.into_iter().fold(error, anyhow::Error::context))
    }

    fn of_plan(Plan { name, flags }: Plan) -> Result<Self> {
        ensure!(
            flags.device.is_none() || flags.backend.is_some() || flags.decoder == Decoder::Cuda,
            "--device needs --backend"
        );
        let feeds = flags.feeds.iter().map(|given| split_name(given));
        let feeds = feeds.map(|(name, uri)| Ok((name.map(str::to_owned), Source::new(uri)?)));
        let mut renditions: Vec<Named> = feeds.collect::<Result<_>>()?;
        let is_live = !renditions.iter().all(|(_, source)| source.is_file());
        ensure!(
            !(is_live && flags.fail_on_threshold),
            "--fail-on-threshold is for files, since live feeds have no end"
        );
        let mut reference = (!flags.no_reference).then(|| renditions.remove(0).1);
        for (position, (name, _)) in renditions.iter().enumerate() {
            if let Some(name) = name.as_ref().filter(|_| {
                renditions[..position]
                    .iter()
                    .any(|(other, _)| other == name)
            }) {
                anyhow::bail!("two renditions are named '{name}'");
            }
        }
        if !is_live {
            // A playlist that cannot be read fails later, as any other file does.
            let variants =
                |source: &Source| playlist::variants(source, &|| false).unwrap_or_default();
            reference = reference.map(|own| {
                variants(&own)
                    .into_iter()
                    .next()
                    .map_or(own, |best| best.source)
            });
            let each = renditions.into_iter().map(|own| match variants(&own.1) {
                all if all.is_empty() => vec![own],
                all => named_variants(own.0.as_deref(), all),
            });
            renditions = each.flatten().collect();
        }

        let mut settings = flags.settings()?;
        let decoders = decoders(&flags)?;
        if let Decoders::Card(_) = decoders {
            // The frames then say which card it is.
            settings.request.device = None;
        }
        let mut trial = Meter::<()>::new(
            settings.clone(),
            reference.as_ref().map(|_| InputInfo::default()),
            vec![InputInfo::default()],
        )?;
        if !settings.thresholds.is_empty() {
            trial.prepare(Format::new(1280, 720, Chroma::Yuv420, 8)?, &[])?;
        }
        Ok(Self {
            name,
            flags,
            settings,
            decoders,
            timeline: is_live.then(Timeline::new),
            reference,
            renditions,
            references: Inlet::default(),
            source_history: SourceHistory::default(),
        })
    }

    pub fn is_live(&self) -> bool {
        self.timeline.is_some()
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.reference
            .iter()
            .chain(self.renditions.iter().map(|(_, source)| source))
    }

    /// Returns when the files have ended, or the process must stop.
    pub fn run(&self, process: &Process) -> Result<()> {
        if self.is_live() && self.reference.is_some() && self.settings.pairing != Pairing::Content {
            process.screen.warn(format_args!(
                "--pairing {} goes by when live frames arrive, so any delay between the feeds gives wrong scores",
                self.flags.pairing
            ));
        }
        let source = self.reference.as_ref().map(|source| {
            let labels = Labels {
                channel: self.name.clone(),
                rendition: None,
            };
            Ok::<_, anyhow::Error>((source, process.board.add(labels, Side::Reference, source)?))
        });
        let source = source.transpose()?;
        thread::scope(|scope| {
            let needs_names = self.renditions.len() > 1 || self.name.is_some();
            for (name, source) in self.renditions.clone() {
                let name = name.or(needs_names.then(|| source.short_name().to_owned()));
                self.start_rendition(scope, process, (name, source));
            }
            // Only now, so that every rendition gets its first frame.
            if let Some((source, entry)) = source {
                self.run_reference(process, source, entry)
                    .unwrap_or_else(|error| process.fail(error));
            }
        });
        Ok(())
    }

    fn run_reference(&self, process: &Process, source: &Source, entry: Arc<Entry>) -> Result<()> {
        let screen = process.screen.about(entry.labels.title());
        let watcher = Mutex::new(Watcher::new(self, screen.clone())?);
        let (inlet, history, metrics) = (
            self.references.clone(),
            self.source_history.clone(),
            entry.feed.clone(),
        );
        let own_screen = screen.clone();
        let recipient = Arc::new(move |frame, timing| {
            for (alarm, is_raised) in watcher
                .lock()
                .unwrap()
                .watch_source(&frame, timing, &history)
            {
                entry.set_alarm(alarm, is_raised, &frame);
                own_screen.line(format_args!(
                    "reference: {alarm}{}",
                    if is_raised { "" } else { "-ended" }
                ));
            }
            inlet.push(&Arrival::Frame(frame, timing, Instant::now()));
            entry.feed.frames.inc();
        });
        let (side, source, inlet) = (Side::Reference, source.clone(), self.references.clone());
        Feed {
            process,
            channel: self,
            side,
            source,
            inlet,
            recipient,
            metrics,
            screen,
        }
        .run();
        Ok(())
    }

    fn start_rendition<'scope>(
        &'scope self,
        scope: &'scope Scope<'scope, '_>,
        process: &'scope Process,
        (name, source): Named,
    ) {
        let labels = Labels {
            channel: self.name.clone(),
            rendition: name.clone(),
        };
        let entry = match process.board.add(labels, Side::Distorted, &source) {
            Ok(entry) => entry,
            Err(error) => return process.fail(error),
        };
        let (inlet, screen) = (Inlet::default(), process.screen.about(entry.labels.title()));
        let may_pass_over = self.is_live() && self.flags.overload != "block";
        let rendition = Rendition {
            process,
            channel: self,
            source: source.clone(),
            entry: entry.clone(),
            screen: screen.clone(),
            references: self
                .reference
                .as_ref()
                .map(|_| self.references.subscribe(may_pass_over)),
            frames: inlet.subscribe(may_pass_over),
            source_history: self.source_history.clone(),
        };
        scope.spawn(|| rendition.run());
        let (metrics, own_inlet, frames) =
            (entry.feed.clone(), inlet.clone(), entry.feed.frames.clone());
        let recipient = Arc::new(move |frame, timing| {
            own_inlet.push(&Arrival::Frame(frame, timing, Instant::now()));
            frames.inc();
        });
        let feed = Feed {
            process,
            channel: self,
            side: Side::Distorted,
            source,
            inlet,
            recipient,
            metrics,
            screen,
        };
        scope.spawn(move || {
            let variants = feed.run();
            if !variants.is_empty() {
                process.board.remove(&entry);
                for variant in named_variants(name.as_deref(), variants) {
                    self.start_rendition(scope, process, variant);
                }
            }
        });
    }

    /// Those of the meter for one rendition. Files are surveyed for them.
    pub fn settings_for(&self, distorted: &Source) -> Result<Settings> {
        let mut settings = self.settings.clone();
        if let Some((reference, preparation)) =
            self.reference.as_ref().zip(settings.preparation.clone())
            && !self.is_live()
            && settings.pairing == Pairing::Content
            && [reference, distorted]
                .into_iter()
                .all(Source::can_be_read_again)
        {
            settings.surveys = vec![survey::of_files(&preparation, [reference, distorted])?];
            settings.pairing = Pairing::Survey;
        }
        Ok(settings)
    }
}

fn named_variants(playlist: Option<&str>, variants: Vec<Variant>) -> Vec<Named> {
    let prefix = playlist.map(|name| format!("{name}-")).unwrap_or_default();
    let each = variants.into_iter();
    each.map(|variant| (Some(format!("{prefix}{}", variant.name)), variant.source))
        .collect()
}

fn decoders(flags: &Flags) -> Result<Decoders> {
    let backend = flags.backend()?;
    let card = || {
        let index = flags
            .device
            .as_deref()
            .map(|name| Backend::Cuda.device_index(Some(name)));
        Nvdec::of_card(index.unwrap_or(Ok(0))?).map(Decoders::Card)
    };
    Ok(match flags.decoder {
        Decoder::Software => Decoders::Software,
        Decoder::Cuda if backend != Backend::Cuda => {
            anyhow::bail!("--decoder cuda needs --backend cuda")
        }
        Decoder::Cuda => card().context("cannot decode on the card")?,
        Decoder::Auto if backend == Backend::Cuda => card().unwrap_or(Decoders::Any),
        Decoder::Auto => Decoders::Any,
    })
}
