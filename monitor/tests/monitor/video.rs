//! Encodes a scene that never repeats into MPEG-TS, with sound.

use std::path::PathBuf;
use std::time::Duration;

use gst::{ClockTime, prelude::*};
use gst_app::{AppSink, AppSrc};
use tempfile::TempDir;

pub const WIDTH: usize = 176;
pub const HEIGHT: usize = 144;
pub const RATE: usize = 25;
pub const FRAME: Duration = Duration::from_millis(1000 / RATE as u64);
/// Frames from one key frame to the next.
pub const GROUP: usize = 2 * RATE;

/// The number of a picture that is all black.
pub const BLACK: usize = usize::MAX;

const PACKET: usize = 188;
const VIDEO_PID: u8 = 65;

/// A frame that is encoded: its place in the sender's time, and the scene's picture that it shows.
#[derive(Clone, Copy)]
pub struct Shot {
    pub slot: usize,
    pub picture: usize,
}

/// These pictures, by a sender whose time starts with the first.
pub fn shots(pictures: impl IntoIterator<Item = usize>) -> Vec<Shot> {
    let pictures = pictures.into_iter().enumerate();
    pictures
        .map(|(slot, picture)| Shot { slot, picture })
        .collect()
}

pub struct Video {
    pub shots: Vec<Shot>,
    pub path: PathBuf,
    /// The stream, cut after each frame.
    pub chunks: Vec<Vec<u8>>,
    _folder: TempDir,
}

impl Video {
    pub fn reference(shots: Vec<Shot>) -> Video {
        Video::encode(shots, "x264enc quantizer=20 tune=zerolatency")
    }

    pub fn distorted(shots: Vec<Shot>) -> Video {
        Video::encode(shots, "x264enc quantizer=33 bframes=1")
    }

    /// At half the size, and in another chroma format.
    pub fn small(shots: Vec<Shot>) -> Video {
        let smaller = "videoconvertscale ! video/x-raw,width=88,height=72,format=Y444";
        Video::encode(
            shots,
            &format!("{smaller} ! x264enc quantizer=34 tune=zerolatency"),
        )
    }

    pub fn large(shots: Vec<Shot>) -> Video {
        Video::encode(
            shots,
            "videoscale ! video/x-raw,width=264,height=216 ! x264enc quantizer=20 tune=zerolatency",
        )
    }

    fn encode(shots: Vec<Shot>, encoder: &str) -> Video {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("video.ts");
        let pipeline = Pipeline::play(&format!(
            "appsrc name=app format=time caps=video/x-raw,format=I420,width={WIDTH},height={HEIGHT},framerate={RATE}/1 \
             ! {encoder} pass=quant speed-preset=superfast threads=1 key-int-max={GROUP} option-string=scenecut=0 \
             ! mux.sink_{VIDEO_PID} mpegtsmux name=mux ! filesink location={path:?} \
             audiotestsrc samplesperbuffer=320 num-buffers={} ! audio/x-raw,rate=8000,channels=1 \
             ! avenc_aac aac-coder=fast ! aacparse ! mux.sink_66",
            shots.last().unwrap().slot + 1,
        ));
        let (source, frame): (AppSrc, _) = (pipeline.app(), ClockTime::try_from(FRAME).unwrap());
        for shot in &shots {
            let mut buffer = gst::Buffer::from_mut_slice(picture(shot.picture));
            buffer.make_mut().set_pts(frame * shot.slot as u64);
            buffer.make_mut().set_duration(frame);
            source.push_buffer(buffer).unwrap();
        }
        source.end_of_stream().unwrap();
        pipeline.finish();
        let chunks = cut(&std::fs::read(&path).unwrap());
        assert_eq!(chunks.len(), shots.len());
        Video {
            shots,
            path,
            chunks,
            _folder: folder,
        }
    }

    pub fn decode(&self) -> Vec<Vec<u8>> {
        let pipeline = Pipeline::play(&format!(
            "filesrc location={:?} ! tsdemux ! h264parse ! avdec_h264 ! appsink name=app sync=false",
            self.path
        ));
        let sink: AppSink = pipeline.app();
        let samples = std::iter::from_fn(|| sink.pull_sample().ok());
        let bytes = |sample: gst::Sample| sample.buffer().unwrap().map_readable().unwrap().to_vec();
        samples.map(bytes).collect()
    }
}

/// Tables and sound stay with the frame that follows them.
fn cut(stream: &[u8]) -> Vec<Vec<u8>> {
    let (mut chunks, mut others) = (Vec::<Vec<u8>>::new(), Vec::new());
    for packet in stream.chunks(PACKET) {
        others.extend(packet);
        if packet[1] & 0x1f == 0 && packet[2] == VIDEO_PID {
            let starts_frame = packet[1] & 0x40 != 0;
            chunks.extend(starts_frame.then(Vec::new));
            chunks.last_mut().unwrap().append(&mut others);
        }
    }
    chunks
}

/// Two layers of smooth noise that pan in different directions.
fn picture(number: usize) -> Vec<u8> {
    let corner = |x: usize, y: usize| {
        let mixed = (x as u32).wrapping_mul(0x9e37_79b1) ^ (y as u32).wrapping_mul(0x85eb_ca6b);
        ((mixed ^ mixed >> 15).wrapping_mul(0xc2b2_ae35) >> 24) as usize
    };
    let noise = |x: usize, y: usize, cell: usize| {
        let (column, across, row, down) = (x / cell, x % cell, y / cell, y % cell);
        let line = |row| corner(column, row) * (cell - across) + corner(column + 1, row) * across;
        (line(row) * (cell - down) + line(row + 1) * down) / (cell * cell)
    };
    let luma = (0..WIDTH * HEIGHT).map(|index| {
        let (x, y) = (index % WIDTH, index / WIDTH);
        if number == BLACK {
            return 16;
        }
        (16 + (2 * noise(x + 3 * number, y, 16) + noise(x, y + number, 4)) * 2 / 7) as u8
    });
    luma.chain(std::iter::repeat_n(128, WIDTH * HEIGHT / 2))
        .collect()
}

pub struct Pipeline(gst::Pipeline);

impl Pipeline {
    pub fn play(description: &str) -> Pipeline {
        vmaf_twin_testkit::provide_models();
        gst::init().unwrap();
        let pipeline = Pipeline(gst::parse::launch(description).unwrap().downcast().unwrap());
        pipeline.0.set_state(gst::State::Playing).unwrap();
        pipeline
    }

    /// The element named `app`.
    pub fn app<T: IsA<gst::Element>>(&self) -> T {
        self.0.by_name("app").unwrap().downcast().unwrap()
    }

    pub fn finish(self) {
        let ends = [gst::MessageType::Eos, gst::MessageType::Error];
        let end = self
            .0
            .bus()
            .unwrap()
            .timed_pop_filtered(ClockTime::from_seconds(120), &ends);
        assert_eq!(
            end.as_ref().map(|end| end.type_()),
            Some(ends[0]),
            "{end:?}"
        );
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        let _ = self.0.set_state(gst::State::Null);
    }
}
