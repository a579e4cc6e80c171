//! What happens when the two inputs come in different formats: upstream is asked to scale.

use vmaf_twin::{Format, Warning, WarningKind};

use crate::{negotiation, reporter::Halt};

/// How many pairs a scaler may take to follow a change of size: more than a default `queue` holds.
const MAX_PAIRS_TO_FOLLOW: u32 = 256;

/// Counts the pairs in a row whose formats differed.
#[derive(Default)]
pub struct Mismatches(u32);

impl Mismatches {
    /// Unequal formats are an error, except while a scaler catches up with a change in mid-stream,
    /// or with a live reference that came late. A live stream that has been scored goes on in any case.
    pub fn add(
        &mut self,
        [reference, distorted]: [Format; 2],
        (distorted_pad, reference_caps): (&gst::Pad, &gst::Caps),
        has_scored: bool,
        is_live: bool,
    ) -> Result<Warning, Halt> {
        let text = format!("the reference is {reference} but the distorted video is {distorted}");
        let will_follow = match self.0 {
            0 => {
                (has_scored || is_live) && negotiation::ask_to_follow(distorted_pad, reference_caps)
            }
            pairs => pairs < MAX_PAIRS_TO_FOLLOW,
        };
        if !(will_follow || has_scored && is_live) {
            let text = format!("{text}; set prepare=true to have them brought to one format");
            return Err(Halt::failure(gst::StreamError::Format, text));
        }
        self.0 = self.0.saturating_add(1);
        let text = format!("{text}; frames are not scored until upstream has followed");
        Ok(Warning::new(WarningKind::FormatChange, text))
    }
}
