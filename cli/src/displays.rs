//! What is made for people besides the summary: the plot, the page and the pictures of the worst frames.

use std::fs;
use std::path::{Path, PathBuf};

use vmaf_twin::OutputFile;
use vmaf_twin::comparison::Comparison;

use crate::args::{Args, ending};
use crate::failure::{Failure, Status};
use crate::measured::{self, Measured};
use crate::page::{self, Exhibit};
use crate::series::Moment;
use crate::still::Still;
use crate::{console, plot, words};

/// How many moments of each encode `--worst_frames` writes.
const WRITTEN_MOMENTS: usize = 5;

/// Decodes one moment of the encode at a position again.
pub type Camera<'a> = dyn FnMut(usize, Moment) -> Result<Still, Failure> + 'a;

/// The files are opened before any work, so that a bad path fails at once.
pub struct Displays {
    /// With whether it is a PNG.
    plot: Option<(OutputFile, bool)>,
    pages: Vec<OutputFile>,
    folder: Option<PathBuf>,
}

impl Displays {
    pub fn open(args: &Args) -> Result<Self, Failure> {
        let plot = args.plot.as_deref().map(|path| {
            OutputFile::open(path).map(|file| (file, ending(path).as_deref() == Some("png")))
        });
        let (plot, pages) = (
            plot.transpose()?,
            args.pages()
                .map(OutputFile::open)
                .collect::<Result<_, _>>()?,
        );
        let folder = args.decoding.worst_frames.clone();
        if let Some(folder) = &folder {
            fs::create_dir_all(folder).map_err(|cause| {
                Status::Failed.because(format!(
                    "cannot make the folder '{}': {cause}",
                    folder.display()
                ))
            })?;
        }
        Ok(Self {
            plot,
            pages,
            folder,
        })
    }

    pub fn needs_every_frame(&self) -> bool {
        !self.pages.is_empty()
    }

    /// Writes each even if another fails. Without a camera, the page has no pictures.
    pub fn write(
        self,
        all: &[Measured],
        comparison: &Comparison,
        camera: Option<&mut Camera>,
    ) -> Result<(), Failure> {
        let mut outcomes = Vec::new();
        if let Some((file, is_png)) = self.plot {
            let drawn = plot::draw(all, is_png)
                .map_err(|cause| Status::Failed.because(format!("cannot draw the plot: {cause}")));
            outcomes.push(drawn.and_then(|bytes| Ok(file.write(&bytes)?)));
        }
        let data = (!self.pages.is_empty()).then(|| page::data(all, comparison));
        let mut exhibits = data
            .as_ref()
            .map(|data| Exhibit::plan(all, data))
            .unwrap_or_default();
        if let Some(camera) = camera {
            outcomes.push(take_pictures(
                all,
                self.folder.as_deref(),
                &mut exhibits,
                camera,
            ));
        }
        if let Some(data) = data {
            let html = page::html(all, comparison, &data, &exhibits);
            outcomes.extend(
                self.pages
                    .into_iter()
                    .map(|file| Ok(file.write(html.as_bytes())?)),
            );
        }
        outcomes.into_iter().collect()
    }
}

fn take_pictures(
    all: &[Measured],
    folder: Option<&Path>,
    exhibits: &mut [Exhibit],
    camera: &mut Camera,
) -> Result<(), Failure> {
    let mut wanted = Vec::new();
    for (position, one) in all.iter().enumerate() {
        let shown = exhibits
            .iter()
            .filter(|exhibit| exhibit.encode == position)
            .count();
        let moments = one
            .moments(if folder.is_some() {
                WRITTEN_MOMENTS
            } else {
                shown
            })
            .into_iter()
            .enumerate();
        let better = one.series.first().and_then(|series| series.better);
        wanted.extend(moments.filter_map(|(rank, moment)| {
            Some((better?.as_quality(moment.value), position, rank, moment))
        }));
    }
    // The worst of all comes first, since it sets the scale of every map.
    wanted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (names, mut full_scale, mut outcome) = (measured::short_names(all), None, Ok(()));
    for (_, position, rank, moment) in wanted {
        let still = match camera(position, moment) {
            Ok(still) => still,
            Err(failure) if folder.is_some() => {
                outcome = outcome.and(Err(failure));
                continue;
            }
            Err(failure) => {
                console::warning(format_args!(
                    "the page has no picture of {}: {}",
                    words::when(moment.place),
                    failure.message
                ));
                continue;
            }
        };
        let damage = still.damage(&mut full_scale);
        if let Some(folder) = folder {
            // The number keeps encodes of one name apart.
            let number = if all.len() > 1 {
                format!("{}-", position + 1)
            } else {
                String::new()
            };
            let stem = Path::new(names[position])
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy();
            let stem: String = words::printable(&stem).chars().take(48).collect();
            let start = format!(
                "{number}{stem}-worst{}-frame{}",
                rank + 1,
                moment.place.frame()
            );
            for (kind, picture) in [
                ("reference", still.reference.as_ref()),
                ("distorted", Some(&still.distorted)),
                ("damage", damage.as_ref()),
            ] {
                let Some(picture) = picture else { continue };
                OutputFile::open(&folder.join(format!("{start}-{kind}.png")))?
                    .write(&crate::still::png(picture))?;
            }
        }
        if let Some(exhibit) = exhibits
            .iter_mut()
            .filter(|exhibit| exhibit.encode == position)
            .nth(rank)
        {
            exhibit.illustrate(&still, damage.as_ref());
        }
    }
    outcome
}
