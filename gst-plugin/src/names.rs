//! What messages and reports call the inputs.

use std::fmt::Display;
use std::path::Path;

use gst::{glib, prelude::*};

use crate::{
    description,
    input::Meter,
    pads::{RenditionPad, Slot},
    reporter::Halt,
};

pub struct Names {
    pads: Vec<gst::Pad>,
    /// One for each input.
    names: Vec<String>,
}

impl Names {
    pub fn new(pads: Vec<gst::Pad>, meter: &mut Meter) -> Self {
        let mut names = Self {
            names: vec![String::new(); pads.len()],
            pads,
        };
        (0..names.pads.len()).for_each(|slot| names.set(meter, Slot(slot), None));
        names
    }

    pub fn are_several(&self) -> bool {
        self.pads.len() > 2
    }

    /// Asks for an input's file, which can be found only once its pad is linked.
    pub fn look_up(&mut self, meter: &mut Meter, slot: Slot) {
        self.set(meter, slot, description::file_name(&self.pads[slot.0]));
    }

    fn set(&mut self, meter: &mut Meter, slot: Slot, path: Option<String>) {
        let pad = &self.pads[slot.0];
        let given = pad
            .downcast_ref::<RenditionPad>()
            .and_then(RenditionPad::rendition_name)
            .filter(|name| !name.is_empty());
        let file = path.as_ref().and_then(|path| Path::new(path).file_name());
        let name = (given.clone())
            .or(file.map(|file| file.to_string_lossy().into_owned()))
            .unwrap_or_else(|| pad.name().into());
        if let Some(info) = meter.info_mut(slot.input()) {
            let needs_one = self.are_several() && slot != Slot::REFERENCE;
            info.name = given.or(path).or(needs_one.then(|| name.clone()));
        }
        self.names[slot.0] = name;
    }

    /// Says in a message which rendition it is about.
    pub fn sign(&self, position: usize, mut message: gst::Structure) -> gst::Structure {
        message.set(glib::gstr!("rendition"), &self.names[position + 1]);
        message.set(glib::gstr!("rendition-index"), position as u32);
        message
    }

    /// A sentence about an input. Among several renditions, one's name comes first.
    pub fn introduce(&self, slot: Slot, text: impl Display) -> String {
        match self.are_several() && slot != Slot::REFERENCE {
            true => format!("{}: {text}", self.names[slot.0]),
            false => text.to_string(),
        }
    }

    pub fn blame(&self, slot: Slot, halt: Halt) -> Halt {
        let Halt::Failure(error) = halt else {
            return halt;
        };
        let text = self.introduce(slot, error.message());
        Halt::Failure(glib::Error::with_domain(
            error.domain(),
            error.code(),
            &text,
        ))
    }
}
