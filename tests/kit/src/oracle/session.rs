//! One libvmaf context, from set-up to scores.

use std::ffi::{CString, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{mem, ptr, slice};

use vmaf_head_sys as sys;
use vmaf_twin::Chroma;

use super::{Oracle, collector, rebuilt};
use crate::{Pair, Picture, Scores};

type Result<T = ()> = std::result::Result<T, String>;

/// A finished run of libvmaf.
pub struct Libvmaf {
    context: *mut sys::VmafContext,
    models: Vec<*mut sys::VmafModel>,
    collections: Vec<*mut sys::VmafModelCollection>,
    rebuilt: Vec<rebuilt::Extract>,
    subsample: u32,
    frames: u32,
}

impl Libvmaf {
    pub(super) fn open(oracle: &Oracle) -> Result<Self> {
        let configuration = sys::VmafConfiguration {
            log_level: sys::VmafLogLevel_VMAF_LOG_LEVEL_ERROR,
            n_threads: oracle.threads,
            n_subsample: oracle.subsample,
            cpumask: oracle.cpumask,
            gpumask: 0,
        };
        let mut context = ptr::null_mut();
        // SAFETY: `context` is a place for the result.
        check("starting", unsafe {
            sys::vmaf_init(&mut context, configuration)
        })?;
        let subsample = oracle.subsample.max(1);
        let mut this = Self {
            context,
            models: Vec::new(),
            collections: Vec::new(),
            rebuilt: Vec::new(),
            subsample,
            frames: 0,
        };
        oracle
            .models
            .iter()
            .try_for_each(|spec| this.use_model(spec))?;
        oracle
            .features
            .iter()
            .try_for_each(|spec| this.use_feature(spec))?;
        Ok(this)
    }

    fn use_model(&mut self, spec: &str) -> Result {
        let get = |wanted| settings(spec).find_map(|(key, value)| (key == wanted).then_some(value));
        let flag = |key, bit| {
            if get(key) == Some("true") {
                u64::from(bit)
            } else {
                0
            }
        };
        let name = c_string(get("name").unwrap_or("vmaf"));
        let mut config = sys::VmafModelConfig {
            name: name.as_ptr(),
            flags: flag(
                "disable_clip",
                sys::VmafModelFlags_VMAF_MODEL_FLAG_DISABLE_CLIP,
            ) | flag(
                "enable_transform",
                sys::VmafModelFlags_VMAF_MODEL_FLAG_ENABLE_TRANSFORM,
            ),
        };
        let source = c_string(get("path").or(get("version")).unwrap_or("vmaf_v0.6.1"));
        let load = match get("path") {
            Some(_) => sys::vmaf_model_load_from_path,
            None => sys::vmaf_model_load,
        };
        let load_collection = match get("path") {
            Some(_) => sys::vmaf_model_collection_load_from_path,
            None => sys::vmaf_model_collection_load,
        };
        let (mut model, mut collection) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the strings outlive the calls, which copy them.
        check(spec, unsafe {
            match load(&mut model, &mut config, source.as_ptr()) {
                0 => 0,
                _ => load_collection(&mut model, &mut collection, &mut config, source.as_ptr()),
            }
        })?;
        self.models.push(model);
        let is_collection = !collection.is_null();
        self.collections.extend(is_collection.then_some(collection));
        for (key, value) in settings(spec) {
            if let Some((extractor, option)) = key.split_once('.') {
                let (extractor, options) = (c_string(extractor), dictionary([(option, value)])?);
                let extractor = extractor.as_ptr();
                // SAFETY: the model is loaded, and the call takes over the dictionary.
                check(spec, unsafe {
                    if is_collection {
                        sys::vmaf_model_collection_feature_overload(
                            model,
                            &mut collection,
                            extractor,
                            options,
                        )
                    } else {
                        sys::vmaf_model_feature_overload(model, extractor, options)
                    }
                })?;
            }
        }
        // SAFETY: all are live, and the models outlive the context.
        check(spec, unsafe {
            if is_collection {
                sys::vmaf_use_features_from_model_collection(self.context, collection)
            } else {
                sys::vmaf_use_features_from_model(self.context, model)
            }
        })
    }

    fn use_feature(&mut self, spec: &str) -> Result {
        if let Some(extract) = rebuilt::find(spec) {
            self.rebuilt.push(extract);
            return Ok(());
        }
        let (name, options) = spec.split_once('=').unwrap_or((spec, ""));
        let (name, options) = (c_string(name), dictionary(settings(options))?);
        // SAFETY: the context is open, and the call takes over the dictionary.
        check(spec, unsafe {
            sys::vmaf_use_feature(self.context, name.as_ptr(), options)
        })
    }

    pub(super) fn push(&mut self, (reference, distorted): &Pair) -> Result {
        let (mut reference, mut distorted) = (copy(reference)?, copy(distorted)?);
        if self.frames.is_multiple_of(self.subsample) {
            for extract in &self.rebuilt {
                // SAFETY: the context is open, and the call only reads the pictures.
                check("scoring a frame", unsafe {
                    extract(self.context, &mut reference, &mut distorted, self.frames)
                })?;
            }
        }
        // SAFETY: the context is open, and the call takes over both pictures.
        check("scoring a frame", unsafe {
            sys::vmaf_read_pictures(self.context, &mut reference, &mut distorted, self.frames)
        })?;
        self.frames += 1;
        Ok(())
    }

    pub(super) fn finish(&mut self) -> Result {
        // SAFETY: the context is open; null pictures ask for a flush.
        check("flushing", unsafe {
            sys::vmaf_read_pictures(self.context, ptr::null_mut(), ptr::null_mut(), 0)
        })?;
        for &model in &self.models {
            for index in self.scored_frames() {
                // SAFETY: both are live. The context keeps the score.
                check("predicting", unsafe {
                    sys::vmaf_score_at_index(self.context, model, &mut 0.0, index)
                })?;
            }
        }
        for &collection in &self.collections {
            for index in self.scored_frames() {
                // SAFETY: as above, and the score is a structure of numbers.
                check("predicting with a collection", unsafe {
                    sys::vmaf_score_at_index_model_collection(
                        self.context,
                        collection,
                        &mut mem::zeroed(),
                        index,
                    )
                })?;
            }
        }
        Ok(())
    }

    fn scored_frames(&self) -> impl Iterator<Item = u32> {
        (0..self.frames).step_by(self.subsample as usize)
    }

    /// Every value that libvmaf's report would hold, unrounded.
    pub fn scores(&self) -> Scores {
        // SAFETY: only a flushed context is handed out, and the names do not outlive `self`.
        let (series, aggregates) = unsafe { collector::list(self.context) };
        let frames = self.scored_frames().map(|index| {
            let values = series.iter().filter_map(|(name, key)| {
                let mut value = 0.0;
                // SAFETY: the context is open and owns the name.
                let status = unsafe {
                    sys::vmaf_feature_score_at_index(self.context, name.as_ptr(), &mut value, index)
                };
                (status == 0).then(|| (key.clone(), value))
            });
            (u64::from(index), values.collect())
        });
        let methods = [
            sys::VmafPoolingMethod_VMAF_POOL_METHOD_MIN,
            sys::VmafPoolingMethod_VMAF_POOL_METHOD_MAX,
            sys::VmafPoolingMethod_VMAF_POOL_METHOD_MEAN,
            sys::VmafPoolingMethod_VMAF_POOL_METHOD_HARMONIC_MEAN,
        ];
        let pooled = series.iter().map(|(name, key)| {
            let pool = |method| {
                let (name, last, mut value) = (name.as_ptr(), self.frames - 1, f64::NAN);
                // SAFETY: the context is open and owns the name. A failure leaves the NaN.
                unsafe {
                    sys::vmaf_feature_score_pooled(self.context, name, method, &mut value, 0, last)
                };
                value
            };
            (key.clone(), methods.map(pool))
        });
        Scores {
            frames: frames.collect(),
            pooled: pooled.collect(),
            aggregates,
        }
    }

    /// Writes libvmaf's own report, as `xml`, `json`, `csv` or `sub`.
    pub fn write_report(&self, path: &Path, format: &str) -> Result {
        let format = match format {
            "xml" => sys::VmafOutputFormat_VMAF_OUTPUT_FORMAT_XML,
            "json" => sys::VmafOutputFormat_VMAF_OUTPUT_FORMAT_JSON,
            "csv" => sys::VmafOutputFormat_VMAF_OUTPUT_FORMAT_CSV,
            "sub" => sys::VmafOutputFormat_VMAF_OUTPUT_FORMAT_SUB,
            _ => return Err(format!("libvmaf has no {format} report")),
        };
        let path = c_string(path.as_os_str().as_bytes());
        // SAFETY: the context is open, and the path outlives the call.
        check("writing", unsafe {
            sys::vmaf_write_output(self.context, path.as_ptr(), format)
        })
    }
}

impl Drop for Libvmaf {
    fn drop(&mut self) {
        // SAFETY: each is released once, the context before the models that it points to.
        unsafe {
            sys::vmaf_close(self.context);
            self.models
                .iter()
                .for_each(|&model| sys::vmaf_model_destroy(model));
            for &collection in &self.collections {
                sys::vmaf_model_collection_destroy(collection);
            }
        }
    }
}

/// libvmaf rounds odd chroma sizes down, so it never sees our last chroma row or column.
fn copy(picture: &Picture) -> Result<sys::VmafPicture> {
    let format = picture.format();
    let chroma = match format.chroma() {
        Chroma::Yuv400 => sys::VmafPixelFormat_VMAF_PIX_FMT_YUV400P,
        Chroma::Yuv420 => sys::VmafPixelFormat_VMAF_PIX_FMT_YUV420P,
        Chroma::Yuv422 => sys::VmafPixelFormat_VMAF_PIX_FMT_YUV422P,
        _ => sys::VmafPixelFormat_VMAF_PIX_FMT_YUV444P,
    };
    // SAFETY: the structure holds only integers and raw pointers.
    let mut copy: sys::VmafPicture = unsafe { mem::zeroed() };
    // SAFETY: `copy` is a place for the result.
    check("allocating a picture", unsafe {
        sys::vmaf_picture_alloc(
            &mut copy,
            chroma,
            format.depth(),
            format.width(),
            format.height(),
        )
    })?;
    for (index, plane) in picture.planes.iter().enumerate() {
        let (width, height) = (copy.w[index] as usize, copy.h[index] as usize);
        let stride = copy.stride[index] as usize;
        // SAFETY: libvmaf just allocated and zeroed this many bytes for the plane.
        let bytes = unsafe { slice::from_raw_parts_mut(copy.data[index].cast(), stride * height) };
        for (row, samples) in bytes.chunks_mut(stride.max(1)).zip(plane.rows()) {
            let samples = &samples[..width];
            if format.depth() == 8 {
                row.iter_mut()
                    .zip(samples)
                    .for_each(|(slot, &sample)| *slot = sample as u8);
            } else {
                let slots = row.as_chunks_mut().0.iter_mut();
                slots
                    .zip(samples)
                    .for_each(|(slot, sample)| *slot = sample.to_ne_bytes());
            }
        }
    }
    Ok(copy)
}

/// Splits `a=1:b` into `(a, 1)` and `(b, true)`.
fn settings(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let settings = text.split_terminator(':');
    settings.map(|setting| setting.split_once('=').unwrap_or((setting, "true")))
}

fn dictionary<'a>(
    entries: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Result<*mut sys::VmafFeatureDictionary> {
    let mut dictionary = ptr::null_mut();
    for (key, value) in entries {
        let (key, value) = (c_string(key), c_string(value));
        // SAFETY: null stands for an empty dictionary, and the call copies the strings.
        check("setting an option", unsafe {
            sys::vmaf_feature_dictionary_set(&mut dictionary, key.as_ptr(), value.as_ptr())
        })?;
    }
    Ok(dictionary)
}

fn c_string(text: impl Into<Vec<u8>>) -> CString {
    CString::new(text).expect("the text has no NUL")
}

fn check(step: &str, status: c_int) -> Result {
    match status {
        0 => Ok(()),
        _ => Err(format!("libvmaf failed with {status}: {step}")),
    }
}
