//! Holds a host's images for one submission, and gives them back as they were.

use ash::vk::{self, Handle, ImageLayout};

use super::commands::{ANYTHING, COPY_SOURCE, Commands, ImageUse, PerImage, SAMPLING, Timeline};
use super::host::VulkanImageState;
use super::import::VulkanPicture;
use crate::Result;
use crate::error::bail;

#[derive(Clone, Copy)]
pub enum Reading {
    Kernels,
    Copy,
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
    pictures: PerImage<&'a VulkanPicture>,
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
        wanted: impl IntoIterator<Item = (&'a VulkanPicture, Reading)>,
    ) -> Result<Self> {
        // Always lock in the same order, or two scorers that share frames could deadlock. Lock each
        // frame only once: it may be both pictures of a pair, or be repeated.
        let mut wanted: PerImage<_> = wanted.into_iter().collect();
        wanted.sort_unstable_by_key(|(picture, _)| picture.images[0]);

        let mut held = Self {
            pictures: PerImage::new(),
            images: PerImage::new(),
            submitted: false,
        };
        for same in wanted.chunk_by(|a, b| a.0.images[0] == b.0.images[0]) {
            let (picture, reading) = same[0];
            let states = picture.lock.lock();
            held.pictures.push(picture);
            for (&image, state) in picture.images.iter().zip(states) {
                let found = ImageLayout::from_raw(state.layout);
                let reading = match (reading, found) {
                    (_, ImageLayout::UNDEFINED | ImageLayout::PREINITIALIZED) => {
                        bail!(
                            Picture,
                            "a Vulkan image is in the layout {found:?}, so nothing has written a picture to it"
                        )
                    }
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
                held.images
                    .iter()
                    .map(|held| (held.image, held.as_found(), held.reading)),
            )
        };
        Ok(held)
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
                self.images
                    .iter()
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
    }
}
