//! Each kind of pair gives its right result with no flag, in every front end and on every back end.

use vmaf_twin::Backend;

use crate::studio::{FrontEnd, Studio, assert_near};
use Right::{ByHand, Error, Surveyed, Warning};

pub struct Kind {
    pub name: &'static str,
    /// Makes the files.
    script: &'static str,
    files: [&'static str; 2],
    right: Right,
}

enum Right {
    /// The score after these filters for the reference and the distorted video.
    ByHand([&'static str; 2]),
    /// The same, but only where the files are surveyed first.
    Surveyed([&'static str; 2]),
    Warning(&'static str),
    Error(&'static str),
}

#[rustfmt::skip]
pub static ALL: [Kind; 44] = [
    Kind { name: "plain", script: "", files: ["ref.mp4", "dis.mp4"], right: ByHand(["", ""]) },
    Kind { name: "prores_with_sound", script: "ff -i ref.mp4 -f lavfi -i sine=d=1 -c:v prores_ks -profile:v 0 -c:a pcm_s16le a.mov", files: ["a.mov", "dis.mp4"], right: ByHand(["", "format=yuv422p10le"]) },
    Kind { name: "transport_stream", script: "ff -i ref.mp4 -f lavfi -i sine=d=1 -c:v mpeg2video -q:v 9 -bf 2 -c:a aac b.ts", files: ["ref.mp4", "b.ts"], right: ByHand(["", ""]) },
    Kind { name: "deeper_encode", script: "encode ref.mp4 b.mkv -pix_fmt yuv420p10le", files: ["ref.mp4", "b.mkv"], right: ByHand(["format=yuv420p10le", ""]) },
    Kind { name: "cover_art", script: "ff -i ref.mp4 -frames:v 1 cover.png; ff -i dis.mp4 -i cover.png -map 1 -map 0 -c copy -disposition:v:0 attached_pic b.mp4", files: ["ref.mp4", "b.mp4"], right: ByHand(["", ""]) },
    Kind { name: "two_streams", script: "ff -i dis.mp4 -i ref.mp4 -map 0 -map 1 -c copy b.mp4", files: ["ref.mp4", "b.mp4"], right: ByHand(["", ""]) },
    Kind { name: "untagged_rendition", script: "master a.mp4 -vf scale=1280:720 -frames:v 6; encode a.mp4 b.mp4 -vf scale=640:360", files: ["a.mp4", "b.mp4"], right: ByHand(["", "scale=1280:720"]) },
    Kind { name: "larger_encode", script: "encode ref.mp4 b.mp4 -vf scale=384:216", files: ["ref.mp4", "b.mp4"], right: ByHand(["", "scale=256:144"]) },
    Kind { name: "anamorphic", script: "encode ref.mp4 b.mp4 -vf scale=192:144", files: ["ref.mp4", "b.mp4"], right: ByHand(["", "scale=256:144"]) },
    Kind { name: "thin_bars_cut", script: "master a.mp4 -vf crop=256:136,pad=256:144:0:4; encode a.mp4 b.mp4 -vf crop=256:136", files: ["a.mp4", "b.mp4"], right: ByHand(["crop=256:136", ""]) },
    Kind { name: "side_bars_cut_and_halved", script: "master a.mp4 -vf crop=192:144,pad=256:144:32:0; encode a.mp4 b.mp4 -vf crop=192:144,scale=96:72", files: ["a.mp4", "b.mp4"], right: ByHand(["crop=192:144", "scale=192:144"]) },
    Kind { name: "bars_added", script: "encode ref.mp4 b.mp4 -vf pad=256:192:0:24", files: ["ref.mp4", "b.mp4"], right: ByHand(["", "crop=256:144"]) },
    Kind { name: "bars_after_black", script: "master a.mp4 -vf \"crop=256:112,pad=256:144:0:16,drawbox=c=black:t=fill:enable='lt(n,10)'\"; encode a.mp4 b.mp4 -vf crop=256:112", files: ["a.mp4", "b.mp4"], right: ByHand(["crop=256:112", ""]) },
    Kind { name: "rgb_source", script: "master a.mkv -c:v libx264rgb; encode a.mkv b.mp4 -vf scale=out_color_matrix=bt709:out_range=tv,format=yuv420p", files: ["a.mkv", "b.mp4"], right: ByHand(["scale=out_color_matrix=bt709:out_range=tv,format=yuv420p", ""]) },
    Kind { name: "other_matrix", script: "master a.mp4 -vf setparams=colorspace=smpte170m; encode a.mp4 b.mp4 -vf scale=out_color_matrix=bt709", files: ["a.mp4", "b.mp4"], right: ByHand(["scale=out_color_matrix=bt709", ""]) },
    Kind { name: "lost_tag", script: "master a.mp4 -vf setparams=colorspace=bt709", files: ["a.mp4", "dis.mp4"], right: ByHand(["setparams=colorspace=unknown", ""]) },
    Kind { name: "full_range_source", script: "master a.mp4 -vf scale=out_range=pc -color_range pc", files: ["a.mp4", "dis.mp4"], right: ByHand(["scale=in_range=pc:out_range=tv,format=yuv420p", ""]) },
    Kind { name: "rotated", script: "ff -display_rotation 90 -i ref.mp4 -c copy a.mp4; encode a.mp4 b.mp4", files: ["a.mp4", "b.mp4"], right: ByHand(["", ""]) },
    Kind { name: "rotated_back_and_smaller", script: "ff -display_rotation -90 -i ref.mp4 -c copy a.mp4; encode a.mp4 b.mp4 -vf scale=108:192", files: ["a.mp4", "b.mp4"], right: ByHand(["", "scale=144:256"]) },
    Kind { name: "fragmented", script: "ff -i dis.mp4 -c copy -movflags frag_keyframe+empty_moov b.mp4", files: ["ref.mp4", "b.mp4"], right: ByHand(["", ""]) },
    Kind { name: "after_the_sound", script: "ff -itsoffset 0.08 -i dis.mp4 -f lavfi -i sine=d=1 -c:v copy b.mp4", files: ["ref.mp4", "b.mp4"], right: ByHand(["", ""]) },
    Kind { name: "variable_rate", script: "master a.mp4 -vf 'settb=1/90000,setpts=N*3600+800*sin(N*1.7)' -fps_mode passthrough -enc_time_base 1/90000; encode a.mp4 b.mp4 -vf setpts=N/25/TB -r 25", files: ["a.mp4", "b.mp4"], right: ByHand(["", ""]) },
    Kind { name: "starts_late", script: "encode ref.mp4 b.mp4 -vf trim=start_frame=12,setpts=PTS-STARTPTS", files: ["ref.mp4", "b.mp4"], right: ByHand(["trim=start_frame=12", ""]) },
    Kind { name: "drops", script: "encode ref.mp4 b.mp4 -vf \"select='not(between(n,14,17))',setpts=N/25/TB\"", files: ["ref.mp4", "b.mp4"], right: ByHand(["select='not(between(n,14,17))'", ""]) },
    Kind { name: "half_rate", script: "encode ref.mp4 b.mp4 -vf framestep=2", files: ["ref.mp4", "b.mp4"], right: ByHand(["framestep=2", ""]) },
    Kind { name: "black_third", script: "encode ref.mp4 b.mp4 -vf \"drawbox=c=black:t=fill:enable='between(n,12,24)'\"", files: ["ref.mp4", "b.mp4"], right: ByHand(["", ""]) },
    Kind { name: "black_ends", script: "encode ref.mp4 b.mp4 -vf \"drawbox=c=black:t=fill:enable='not(between(n,8,27))'\"", files: ["ref.mp4", "b.mp4"], right: ByHand(["", ""]) },
    Kind { name: "frozen_third", script: "encode ref.mp4 b.mp4 -vf 'split[a][b];[a][b]freezeframes=first=12:last=24:replace=12'", files: ["ref.mp4", "b.mp4"], right: ByHand(["", ""]) },
    Kind { name: "ruined_third", script: "encode ref.mp4 b.mp4 -vf \"hflip=enable='between(n,12,24)'\"", files: ["ref.mp4", "b.mp4"], right: ByHand(["", ""]) },
    Kind { name: "still", script: "master a.mp4 -vf loop=-1:1 -frames:v 36; encode a.mp4 b.mp4", files: ["a.mp4", "b.mp4"], right: ByHand(["", ""]) },
    Kind { name: "two_sizes", script: "encode ref.mp4 1.h264 -frames:v 12 -bf 0; encode ref.mp4 2.h264 -vf trim=start_frame=12,setpts=PTS-STARTPTS,scale=128:72 -bf 0; cat 1.h264 2.h264 >b.h264", files: ["ref.mp4", "b.h264"], right: ByHand(["", "scale=256:144"]) },
    Kind { name: "late_within_a_black_leader", script: "master a.mp4 -vf tpad=start=30; encode a.mp4 b.mp4 -vf trim=start_frame=15,setpts=PTS-STARTPTS", files: ["a.mp4", "b.mp4"], right: ByHand(["trim=start_frame=15", ""]) },
    Kind { name: "late_within_a_title", script: "master a.mp4 -vf tpad=start=30:start_mode=clone; encode a.mp4 b.mp4 -vf trim=start_frame=15,setpts=PTS-STARTPTS", files: ["a.mp4", "b.mp4"], right: ByHand(["trim=start_frame=15", ""]) },
    Kind { name: "frozen_on_a_later_frame", script: "encode ref.mp4 b.mp4 -vf 'split[a][b];[a][b]freezeframes=first=12:last=24:replace=24'", files: ["ref.mp4", "b.mp4"], right: ByHand(["", ""]) },
    Kind { name: "odd_size_padded", script: "ff -i ref.mp4 -vf crop=255:143:0:0:exact=1 -c:v ffv1 a.mkv; encode ref.mp4 b.mp4 -vf drawbox=x=255:c=black:t=fill,drawbox=y=143:c=black:t=fill", files: ["a.mkv", "b.mp4"], right: ByHand(["", "crop=255:143:0:0:exact=1"]) },
    Kind { name: "logo_in_a_dark_scene", script: "master a.mp4 -vf \"geq='16+lum(X,Y)/8':128:128\"; encode a.mp4 b.mp4 -vf trim=start_frame=5,setpts=PTS-STARTPTS,drawbox=20:20:30:20:white:fill", files: ["a.mp4", "b.mp4"], right: Surveyed(["trim=start_frame=5", ""]) },
    Kind { name: "lower_half_black", script: "encode ref.mp4 b.mp4 -vf drawbox=y=72:c=black:t=fill", files: ["ref.mp4", "b.mp4"], right: Surveyed(["", ""]) },
    Kind { name: "bars_moved", script: "master a.mp4 -vf crop=256:120,pad=256:144:0:12; encode a.mp4 b.mp4 -vf crop=256:120,pad=256:144:0:16", files: ["a.mp4", "b.mp4"], right: Surveyed(["crop=256:120", "crop=256:120:0:16"]) },
    Kind { name: "edges_cut_and_scaled_back", script: "encode ref.mp4 b.mp4 -vf crop=248:140,scale=256:144,setsar=1", files: ["ref.mp4", "b.mp4"], right: Surveyed(["crop=248:140", "scale=248:140"]) },
    Kind { name: "lost_range_tag", script: "master a.mp4 -vf scale=out_range=pc -color_range pc; ff -i a.mp4 -f rawvideo - | ff -f rawvideo -s 256x144 -i - -c:v libx264 -crf 30 b.mp4", files: ["a.mp4", "b.mp4"], right: Surveyed(["", "setparams=range=pc"]) },
    Kind { name: "deinterlaced", script: "master a.mp4 -vf tinterlace=interleave_top,setfield=tff -flags +ildct+ilme; encode a.mp4 b.mp4 -vf yadif", files: ["a.mp4", "b.mp4"], right: Warning("interlaced") },
    Kind { name: "hdr", script: "master a.mp4 -vf setparams=color_trc=smpte2084:color_primaries=bt2020:colorspace=bt2020nc,format=yuv420p10le; encode a.mp4 b.mp4", files: ["a.mp4", "b.mp4"], right: Warning("HDR") },
    Kind { name: "hdr_against_sdr", script: "master a.mp4 -vf setparams=color_trc=smpte2084:color_primaries=bt2020:colorspace=bt2020nc,format=yuv420p10le; encode ref.mp4 b.mp4 -vf setparams=color_trc=bt709:color_primaries=bt709:colorspace=bt709", files: ["a.mp4", "b.mp4"], right: Error("PQ") },
    Kind { name: "cut_short", script: "encode ref.mp4 b.mp4 -frames:v 12", files: ["ref.mp4", "b.mp4"], right: Warning("frames") },
];

impl Kind {
    fn studio(&self) -> Studio {
        let studio = Studio::new(36);
        studio.make(self.script);
        studio
    }

    pub fn scores_as_by_hand(&self) {
        let studio = self.studio();
        let expected = match self.right {
            ByHand(filters) | Surveyed(filters) => Some(studio.by_hand(self.files, filters)),
            _ => None,
        };
        let front_ends = if matches!(self.right, Surveyed(_)) {
            &[FrontEnd::Command, FrontEnd::Monitor][..]
        } else {
            &FrontEnd::ALL
        };
        for &front_end in front_ends {
            let (run, score) = studio.score(front_end, self.files);
            let context = (front_end, &run.log);
            match self.right {
                ByHand(_) | Surveyed(_) => {
                    assert_near(score.unwrap_or(f64::NAN), expected.unwrap(), context)
                }
                Warning(word) => assert!(score.is_some() && run.log.contains(word), "{context:?}"),
                Error(word) => assert!(run.has_failed() && run.log.contains(word), "{context:?}"),
            }
        }
    }

    /// PSNR, which is exact on every back end, shows that all three planes are prepared alike.
    pub fn has_the_cpus_bits(&self, device: Backend) {
        let (studio, [reference, distorted]) = (self.studio(), self.files);
        let ignore = if matches!(self.right, Error(_)) {
            "--color ignore"
        } else {
            ""
        };
        let [on_cpu, on_device] = [Backend::Cpu, device].map(|backend| {
            studio.report(&format!(
                "{reference} {distorted} {ignore} --feature psnr --no_fallback --backend {backend}"
            ))
        });
        assert_eq!(on_device["backend_used"], device.name());
        for member in ["frames", "preparation", "warnings", "counts"] {
            assert_eq!(on_cpu[member], on_device[member], "{member}");
        }
        for input in ["reference", "distorted"] {
            let place = |report: &serde_json::Value| {
                report["inputs"][input]["prepared_on"]
                    .as_str()
                    .map(str::to_owned)
            };
            assert_eq!(
                place(&on_device),
                place(&on_cpu).map(|_| device.to_string())
            );
        }
    }
}
