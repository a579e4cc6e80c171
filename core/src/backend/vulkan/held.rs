//! Holds a host's images for one submission, and gives them back as they were.

use ash::vk::{self, Handle, ImageLayout};

use super::commands::{ANYTHING, COPY_SOURCE, Commands, ImageUse, PerImage, SAMPLING, Timeline};
use super::host::VulkanImageState;
use super::import::VulkanPicture;
use super::keepers::Keepers;
use crate::Result;
use crate::error::bail;

#[derive(Clone, Copy)]
pub enum Reading {
    Kernels,
    Copy,
    /// The images stay as they are.
    Nothing,
}

struct HeldImage {
    image: vk::Image,
    state: VulkanImageState,
    reading: ImageUse,
}

impl HeldImage {
    fn as_found(&self) -> ImageUse {
        (ANYTHING, ImageLayout::from_raw(self.state.layout))
    }
}

/// Unlocks its pictures when it is dropped.
pub struct Held<'a> {
    /// Those that this thread has locked.
    pictures: PerImage<&'a VulkanPicture>,
    keepers: &'a mut Keepers,
    /// How many the keepers have locked.
    kept: usize,
    images: PerImage<HeldImage>,
    submitted: bool,
}

impl<'a> Held<'a> {
    /// Locks the pictures, and records what makes their images readable.
    ///
    /// # Safety
    ///
    /// The commands must be recording.
    pub unsafe fn take(
        commands: &Commands,
        keepers: &'a mut Keepers,
        wanted: impl IntoIterator<Item = (&'a VulkanPicture, Reading)>,
    ) -> Result<Self> {
        // Lock each frame only once: it may be both pictures of a pair, or be repeated. Those that need
        // keepers come first, while we hold nothing. The rest have a fixed order, or two scorers that
        // share frames could deadlock.
        let mut all: PerImage<_> = wanted.into_iter().collect();
        all.sort_unstable_by_key(|(picture, _)| {
            (!picture.lock.is_nested_by_host(), picture.images[0])
        });
        let distinct = all.chunk_by(|a, b| a.0.images[0] == b.0.images[0]);
        let wanted = PerImage::from_iter(distinct.map(|same| same[0]));
        let locks = wanted.iter().map(|(picture, _)| &picture.lock);
        let nested = PerImage::from_iter(locks.filter(|lock| lock.is_nested_by_host()));
        let kept = match nested.len() {
            0 | 1 => PerImage::new(),
            _ => keepers.lock(&nested, commands.time_limit())?,
        };

        let mut held = Self {
            pictures: PerImage::new(),
            keepers,
            kept: kept.len(),
            images: PerImage::new(),
            submitted: false,
        };
        for (index, (picture, reading)) in wanted.iter().copied().enumerate() {
            let states = kept.get(index).copied().unwrap_or_else(|| {
                let states = picture.lock.lock();
                held.pictures.push(picture);
                states
            });
            for (&image, state) in picture.images.iter().zip(states) {
                let found = ImageLayout::from_raw(state.layout);
                let reading = match (reading, found) {
                    (_, ImageLayout::UNDEFINED | ImageLayout::PREINITIALIZED) => {
                        bail!(
                            Picture,
                            "a Vulkan image is in the layout {found:?}, so nothing has written a picture to it"
                        )
                    }
                    (Reading::Nothing, _) => (ANYTHING, found),
                    (Reading::Kernels, ImageLayout::GENERAL) => (SAMPLING, found),
                    (Reading::Copy, ImageLayout::GENERAL) => (COPY_SOURCE, found),
                    (Reading::Kernels, _) => (SAMPLING, ImageLayout::SHADER_READ_ONLY_OPTIMAL),
                    (Reading::Copy, _) => (COPY_SOURCE, ImageLayout::TRANSFER_SRC_OPTIMAL),
                };
                held.images.push(HeldImage {
                    image,
                    state,
                    reading,
                });
            }
        }
        // SAFETY: the caller vouches for the state, and the host for the layouts.
        unsafe {
            commands.transition(
                held.read()
                    .map(|held| (held.image, held.as_found(), held.reading)),
            )
        };
        Ok(held)
    }

    fn read(&self) -> impl Iterator<Item = &HeldImage> {
        self.images
            .iter()
            .filter(|held| held.reading != held.as_found())
    }

    /// Each image, with its use before and after a barrier that changes nothing.
    pub fn as_found(&self) -> impl Iterator<Item = (vk::Image, ImageUse, ImageUse)> {
        self.images
            .iter()
            .map(|held| (held.image, held.as_found(), held.as_found()))
    }

    /// The layout in which a held image is read.
    pub fn layout(&self, image: vk::Image) -> ImageLayout {
        let held = self.images.iter().find(|held| held.image == image);
        held.map_or(ImageLayout::UNDEFINED, |held| held.reading.1)
    }

    /// Restores the layouts, and submits the commands. They wait for each image's semaphore value and
    /// signal the next.
    ///
    /// # Safety
    ///
    /// As for [`Commands::submit`].
    pub unsafe fn submit(mut self, commands: &mut Commands) -> Result<()> {
        let mut timelines: PerImage<Timeline> = PerImage::new();
        for HeldImage { state, .. } in &self.images {
            let semaphore = vk::Semaphore::from_raw(state.semaphore);
            if !semaphore.is_null() && timelines.iter().all(|known| known.semaphore != semaphore) {
                timelines.push(Timeline {
                    semaphore,
                    value: state.value,
                });
            }
        }
        // SAFETY: the caller vouches for the commands, and `take` set the layouts.
        unsafe {
            commands.transition(
                self.read()
                    .map(|held| (held.image, held.reading, held.as_found())),
            );
            commands.submit(&timelines)?;
        }
        self.submitted = true;
        Ok(())
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.pictures
            .iter()
            .rev()
            .for_each(|picture| picture.lock.unlock(self.submitted));
        self.keepers.unlock(self.kept, self.submitted);
    }
}
