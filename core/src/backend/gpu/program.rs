//! What a device runs for each pair, in terms that no back end is tied to.
//!
//! Each pair in flight has an arena of 32-bit words. It starts with the kernels' 64-bit sums, which
//! are cleared before the pair and read back after it, and goes on with what the kernels reserve.
//! What kernels keep from pair to pair is in the state, a buffer of which all pairs have the same.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::marker::PhantomData;

use bytemuck::Pod;

use super::Tuning;
use crate::backend::{Demand, DeviceInfo, InFlight, Kernels, Schedule};
use crate::error::bail;
use crate::extractor::Reads;
use crate::frame::PlaneSize;
use crate::{Backend, Format, Layout, Result};

/// How many pairs a device has in flight, unless a setting says otherwise.
const DEFAULT_SLOTS: usize = 4;
/// More than this gain nothing, and their arenas may take no more than these bytes.
const MANY_SLOTS: (usize, usize) = (16, 1 << 30);

/// One build of a kernel, for each back end.
pub(crate) struct Code {
    pub symbol: &'static CStr,
    /// A hash of its symbol and its builds.
    pub digest: u64,
    /// For the back ends whose kernels this build embeds.
    pub builds: &'static [(&'static str, &'static [u8])],
}

impl Code {
    pub fn built_for(&self, backend: Backend) -> &'static [u8] {
        let build = self.builds.iter().find(|(name, _)| *name == backend.name());
        build.map_or(&[], |(_, bytes)| bytes)
    }
}

/// A kernel's entry point with parameters `P`: its build for 8-bit samples first, for wider last.
pub(crate) struct Entry<P>(&'static [Code], PhantomData<P>);

impl<P> Entry<P> {
    pub const fn new(builds: &'static [Code]) -> Self {
        Self(builds, PhantomData)
    }
}

#[derive(Clone)]
pub(crate) struct Launch {
    pub code: &'static Code,
    pub groups: [u32; 2],
    pub params: Vec<u32>,
    /// A launch may read what launches of earlier stages wrote.
    pub stage: usize,
    pub schedule: Schedule,
    /// Whether it uses the state, so that it must follow the same launch of the pair before.
    pub uses_state: bool,
}

#[derive(Clone)]
pub(crate) struct Program {
    pub format: Format,
    /// In the order of their stages.
    pub launches: Vec<Launch>,
    pub sums: usize,
    pub arena_words: usize,
    pub state_words: usize,
    /// Words that an arena starts with, each with its position. All the others start as zero.
    pub tables: Vec<(usize, Vec<u32>)>,
    pub reads: Reads,
    /// How many pairs may be in flight.
    pub slots: usize,
    /// The format of the picture that it makes, if it makes one, and the word at which that starts.
    /// Its planes lie as [`Format::staged_planes`] says.
    pub picture: Option<(Format, usize)>,
}

impl Program {
    pub fn new(kernels: &Kernels, format: Format, tuning: Tuning) -> Self {
        let mut program = Self {
            format,
            launches: Vec::new(),
            sums: kernels.sums(),
            arena_words: 2 * kernels.sums(),
            state_words: 0,
            tables: Vec::new(),
            reads: Reads {
                chroma: kernels.reads.chroma && format.has_chroma(),
                ..kernels.reads
            },
            slots: DEFAULT_SLOTS,
            picture: None,
        };
        for entry in &kernels.entries {
            entry.kernel.add_passes(&mut Passes {
                program: &mut program,
                tuning,
                first_sum: entry.sums.start,
                schedule: entry.schedule,
                stage: 0,
            });
        }
        program.launches.sort_by_key(|launch| launch.stage);
        program
    }

    pub fn with_slots(self, in_flight: InFlight, renditions: usize) -> Self {
        let pairs = match in_flight {
            InFlight::Usual => DEFAULT_SLOTS,
            InFlight::Exactly(pairs) => pairs,
            InFlight::Many => {
                let all = MANY_SLOTS
                    .0
                    .min(MANY_SLOTS.1 / (4 * self.arena_words).max(1));
                all.max(DEFAULT_SLOTS).div_ceil(renditions).max(2)
            }
        };
        Self {
            slots: pairs * renditions,
            ..self
        }
    }

    /// A program that reads one picture and makes another. `add_passes` gets the word at which each
    /// plane of the result starts.
    pub fn of_picture(
        source: Format,
        reads_chroma: bool,
        target: Format,
        add_passes: impl FnOnce(&mut Passes, [u32; 3]) -> Result<()>,
    ) -> Result<Self> {
        let kernels = Kernels {
            entries: Vec::new(),
            reads: Reads::references(0).with_chroma(reads_chroma),
        };
        // No driver takes an empty buffer, so there is one sum, which stays zero.
        let mut program = Self {
            sums: 1,
            arena_words: 2,
            slots: 1,
            ..Self::new(&kernels, source, Tuning::default())
        };
        let mut passes = Passes {
            program: &mut program,
            tuning: Tuning::default(),
            first_sum: 0,
            schedule: Schedule {
                every_frame: true,
                reads_only_references: false,
            },
            stage: 0,
        };
        let (planes, bytes) = target.staged_planes(Layout::Planar, 3);
        let first = passes.reserve(bytes.div_ceil(4));
        add_passes(
            &mut passes,
            planes.map(|(start, _)| first + start as u32 / 4),
        )?;
        program.picture = Some((target, first as usize));
        Ok(program)
    }

    /// The digests of its kernels.
    pub fn kernels(&self) -> BTreeSet<u64> {
        self.launches
            .iter()
            .map(|launch| launch.code.digest)
            .collect()
    }

    /// Refuses a device whose kernels could not address all of the arena, or of the state.
    pub fn check_size(&self, device: &DeviceInfo) -> Result<()> {
        if 4 * self.arena_words.max(self.state_words) as u64 > device.max_buffer_bytes {
            bail!(
                Unavailable,
                "so many extractors at {} need a larger buffer than {} has",
                self.format,
                device.name
            );
        }
        Ok(())
    }

    /// The planes that its kernels read.
    pub fn planes(&self, layout: Layout) -> impl Iterator<Item = PlaneSize> + Clone + use<> {
        self.format
            .planes(layout)
            .take(if self.reads.chroma { 3 } else { 1 })
    }

    /// Each of those planes' start and pitch in staging memory, and the size of it all.
    pub fn packed_planes(&self, layout: Layout) -> ([(usize, usize); 3], usize) {
        self.format
            .staged_planes(layout, self.planes(layout).count())
    }

    pub fn launches(&self, demand: Demand) -> impl Iterator<Item = (usize, &Launch)> {
        self.launches
            .iter()
            .enumerate()
            .filter(move |(_, launch)| launch.schedule.meets(demand))
    }
}

/// Where one kernel lists its passes and buffers.
pub(crate) struct Passes<'a> {
    program: &'a mut Program,
    pub tuning: Tuning,
    first_sum: usize,
    schedule: Schedule,
    stage: usize,
}

impl Passes<'_> {
    /// The word of the arena at which one of this kernel's sums lies.
    pub fn sum(&self, index: usize) -> u32 {
        2 * (self.first_sum + index) as u32
    }

    /// Reserves words of the arena and returns the first, which is never word zero. They are zero
    /// at the start of the stream, and then keep what was last written.
    pub fn reserve(&mut self, words: usize) -> u32 {
        // Whole cache lines.
        let first = self.program.arena_words.next_multiple_of(32);
        self.program.arena_words = first + words;
        // No device takes a program whose arena is this large, so any word will do.
        u32::try_from(first).unwrap_or(32)
    }

    /// Reserves entries of four words in the state, and returns the first. They hold anything at age zero.
    pub fn reserve_state(&mut self, entries: usize) -> u32 {
        let first = self.program.state_words / 4;
        self.program.state_words += 4 * entries;
        // No device takes a program whose state is this large, so any entry will do.
        u32::try_from(first).unwrap_or(0)
    }

    /// Lets the pass that was added last use the state. It then runs for one pair at a time, in
    /// order, and also for pairs that are not scored.
    pub fn give_state_to_last(&mut self) {
        if let Some(launch) = self.program.launches.last_mut() {
            (launch.uses_state, launch.schedule.every_frame) = (true, true);
        }
    }

    /// Puts constant words into the arena and returns the first.
    pub fn table(&mut self, words: Vec<u32>) -> u32 {
        let first = self.reserve(words.len());
        self.program.tables.push((first as usize, words));
        first
    }

    /// Adds a pass after this kernel's earlier ones, with a group for each `tile` of `area`.
    pub fn add<P: Pod>(
        &mut self,
        entry: &Entry<P>,
        area: (usize, usize),
        tile: (u32, u32),
        params: P,
    ) {
        let is_wide = self.program.format.sample_bytes() > 1;
        self.program.launches.push(Launch {
            code: &entry.0[if is_wide { entry.0.len() - 1 } else { 0 }],
            groups: [
                (area.0 as u32).div_ceil(tile.0),
                (area.1 as u32).div_ceil(tile.1),
            ],
            params: bytemuck::cast_slice(&[params]).to_vec(),
            stage: self.stage,
            schedule: self.schedule,
            uses_state: false,
        });
        self.stage += 1;
    }
}
