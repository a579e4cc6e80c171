//! Giving a host's images back while their picture is still needed, and copying those of another
//! queue family.

use std::any::Any;
use std::sync::{Arc, Weak};

use super::Context;
use super::commands::Commands;
use super::held::{Held, Reading};
use super::import::VulkanPicture;
use super::keepers::Keepers;
use crate::frame::DevicePicture;
use crate::{Format, Frame, Layout, Result};

/// Lets a host take back the images of a Vulkan frame. It does not keep the frame alive.
///
/// This is for a host whose other users of the images ignore their
/// [lock](crate::VulkanImageLock), as GStreamer's elements do.
pub struct VulkanLoan {
    picture: Weak<VulkanPicture>,
    format: Format,
    layout: Layout,
}

impl VulkanLoan {
    /// `None` unless the frame is in Vulkan images.
    pub fn of(frame: &Frame) -> Option<Self> {
        let picture: Arc<dyn Any + Send + Sync> = frame.on_any_device()?.clone();
        Some(Self {
            picture: Arc::downgrade(&picture.downcast().ok()?),
            format: frame.format(),
            layout: frame.layout(),
        })
    }

    /// Whether the frame is still held, so that more work may be submitted on its images.
    pub fn is_outstanding(&self) -> bool {
        self.picture.strong_count() > 0
    }

    /// Has a copy read from now on, if the frame is still held. Call it between the calls of the scorer
    /// or meter that holds the frame.
    pub fn recall(&self) -> Result<()> {
        if let Some(picture) = self
            .picture
            .upgrade()
            .filter(|picture| !picture.is_recalled())
        {
            let copy = picture.copy(self.format, self.layout)?;
            picture.stand_in.get_or_init(|| copy);
        }
        Ok(())
    }
}

impl VulkanPicture {
    fn copy(&self, format: Format, layout: Layout) -> Result<Frame> {
        let copy = self.new_like(format, layout)?;
        self.copy_to(&copy).map(|()| copy)
    }

    /// Copies images that belong to the queue family of `owner`, which has them again afterwards.
    pub(super) fn copy_from_owner(
        &self,
        owner: &Arc<Context>,
        format: Format,
        layout: Layout,
    ) -> Result<Frame> {
        let ours = &self.importer.context;
        self.hand_over(owner, ours)?;
        let copy = self.copy(format, layout);
        self.hand_over(ours, owner).and(copy)
    }

    /// The same barrier releases the images on one queue, and acquires them on the other.
    fn hand_over(&self, from: &Arc<Context>, to: &Arc<Context>) -> Result<()> {
        for context in [from, to] {
            let (mut commands, mut keepers) = (Commands::new(context)?, Keepers::default());
            commands.begin()?;
            // SAFETY: it is recording, and is waited for.
            unsafe {
                let held = Held::take(&commands, &mut keepers, [(self, Reading::Nothing)])?;
                commands.transfer([from.family, to.family], held.as_found());
                held.submit(&mut commands)?;
            }
            commands.is_done(true)?;
        }
        Ok(())
    }
}
