//! Turns a lack of memory into an error.
//!
//! Rust aborts when an ordinary allocation fails. So each one whose size follows the input is tried
//! first, and must leave a margin for the small ones that come after it.

use std::hint::black_box;

use bytemuck::Zeroable;
use bytemuck::allocation::try_zeroed_vec;

use crate::error::error;
use crate::{Error, Result};

/// glibc maps a block this large by itself, so trying it does not change how others are placed.
const MARGIN: usize = 33 << 20;

fn is_available(bytes: usize) -> bool {
    let mut trial = Vec::<u8>::new();
    let reserved = trial.try_reserve_exact(bytes.saturating_add(MARGIN));
    black_box(&trial);
    reserved.is_ok()
}

fn lack(purpose: &str) -> Error {
    error!(Memory, "there is not enough memory {purpose}")
}

/// Fails unless this much could be allocated now.
pub(crate) fn require(bytes: usize, purpose: &str) -> Result<()> {
    match is_available(bytes) {
        true => Ok(()),
        false => Err(lack(purpose)),
    }
}

/// As [`require`], for the most that a parser of JSON, XML or CSV makes of this text.
pub(crate) fn require_for_parsing(text: &[u8], purpose: &str) -> Result<()> {
    let cost = |byte: &u8| match byte {
        b'{' | b'<' => 700,
        b',' | b'[' | b'=' | b'|' | b'\n' | b'\\' => 128,
        _ => 4,
    };
    require(text.iter().map(cost).sum(), purpose)
}

pub(crate) fn zeroed<T: Zeroable>(count: usize) -> Result<Vec<T>> {
    const PURPOSE: &str = "for pictures of this size";
    let items = try_zeroed_vec(count).map_err(|()| lack(PURPOSE))?;
    // For speed, small ones are left to the margin.
    if size_of_val(&items[..]) >= MARGIN / 32 {
        require(0, PURPOSE)?;
    }
    Ok(items)
}

/// Watches memory that grows in many small steps, and seldom asks the system while there is plenty.
#[derive(Default)]
pub(crate) struct Headroom {
    known_free: usize,
}

impl Headroom {
    const PLENTY: usize = 512 << 20;

    /// A host's threads take 64 MB of address space at a time, and GLib aborts if they then find none.
    const LARGEST_RESERVE: usize = 192 << 20;

    /// Fails unless there is room for this much more. The more is `held` already, the earlier it stops.
    pub fn expect(&mut self, bytes: usize, held: usize, purpose: &str) -> Result<()> {
        if bytes > self.known_free {
            match is_available(Self::PLENTY) {
                // Others allocate meanwhile too.
                true => self.known_free = Self::PLENTY / 2,
                false => require(bytes + held.min(Self::LARGEST_RESERVE), purpose)?,
            }
        }
        self.known_free = self.known_free.saturating_sub(bytes);
        Ok(())
    }
}
