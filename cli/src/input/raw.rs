//! Raw video, whose format comes from the command line.

use vmaf_twin::{Chroma, Format, Layout};

use crate::args::unsigned;

#[derive(clap::Args, Clone, Copy, Default)]
#[command(rename_all = "snake_case")]
pub struct RawFormat {
    /// The width in pixels
    #[arg(short, long, value_name = "N", value_parser = unsigned)]
    width: Option<u32>,
    /// The height in pixels
    #[arg(short, long, value_name = "N", value_parser = unsigned)]
    height: Option<u32>,
    /// The numbers are planar; the names need no --bitdepth
    #[arg(short, long, value_name = "NAME", ignore_case = true)]
    pixel_format: Option<PixelFormat>,
    /// The bits in a sample, 8 to 16
    #[arg(short, long, value_name = "N", value_parser = unsigned)]
    bitdepth: Option<u32>,
}

#[derive(clap::ValueEnum, Clone, Copy)]
enum PixelFormat {
    #[value(name = "400")]
    Grey,
    #[value(name = "420")]
    Planar420,
    #[value(name = "422")]
    Planar422,
    #[value(name = "444")]
    Planar444,
    Nv12,
    #[value(alias = "p010le")]
    P010,
    #[value(alias = "p016le")]
    P016,
}

impl PixelFormat {
    /// With the depth, if the name implies one.
    fn parts(self) -> (Chroma, Layout, Option<u32>) {
        match self {
            Self::Grey => (Chroma::Yuv400, Layout::Planar, None),
            Self::Planar420 => (Chroma::Yuv420, Layout::Planar, None),
            Self::Planar422 => (Chroma::Yuv422, Layout::Planar, None),
            Self::Planar444 => (Chroma::Yuv444, Layout::Planar, None),
            Self::Nv12 => (Chroma::Yuv420, Layout::SemiPlanar, Some(8)),
            Self::P010 => (Chroma::Yuv420, Layout::SemiPlanar, Some(10)),
            Self::P016 => (Chroma::Yuv420, Layout::SemiPlanar, Some(16)),
        }
    }
}

impl RawFormat {
    pub fn format(self) -> Result<(Format, Layout), String> {
        let parts = self.pixel_format.map(PixelFormat::parts);
        let depth = parts.and_then(|parts| parts.2).or(self.bitdepth);
        let (Some(width), Some(height), Some((chroma, layout, _)), Some(depth)) =
            (self.width, self.height, parts, depth)
        else {
            let needs = "--width, --height, --pixel_format and --bitdepth";
            return Err(format!("it is not Y4M, and raw video needs all of {needs}"));
        };
        let format = Format::new(width, height, chroma, depth).map_err(|e| e.to_string())?;
        match self.contradiction(format) {
            Some(flag) => Err(format!(
                "--pixel_format means {format}, which {flag} contradicts"
            )),
            None => Ok((format, layout)),
        }
    }

    /// The first flag that was given and says otherwise.
    pub fn contradiction(self, format: Format) -> Option<&'static str> {
        let differs = |flag: Option<u32>, value| flag.is_some_and(|flag| flag != value);
        let chroma = self.pixel_format.map(|name| name.parts().0);
        let flags = [
            ("--width", differs(self.width, format.width())),
            ("--height", differs(self.height, format.height())),
            (
                "--pixel_format",
                chroma.is_some_and(|c| c != format.chroma()),
            ),
            ("--bitdepth", differs(self.bitdepth, format.depth())),
        ];
        flags
            .into_iter()
            .find_map(|(flag, differs)| differs.then_some(flag))
    }
}
