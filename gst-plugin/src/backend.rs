//! The type of the `backend` property, whose values come from the core's list of back ends.

#![allow(unsafe_code)]

use std::ffi::CString;
use std::sync::LazyLock;

use gst::glib::translate::{FromGlib, IntoGlib, ToGlibPtr, ToGlibPtrMut, from_glib};
use gst::glib::{self, gobject_ffi, prelude::*};
use vmaf_twin::BackendChoice;

/// Zero is `auto`, and the core's names follow.
#[derive(Clone, Copy, Debug, Default)]
pub struct Backend(i32);

impl Backend {
    /// The one that `VMAF_BACKEND` names, or else `auto`.
    pub fn of_environment() -> Self {
        let wanted = BackendChoice::from_environment().ok().flatten();
        let mut all = (1..)
            .zip(vmaf_twin::Backend::names())
            .map(|(number, _)| Self(number));
        all.find(|backend| wanted.is_some() && backend.choice().ok() == wanted)
            .unwrap_or_default()
    }

    pub fn choice(self) -> vmaf_twin::Result<BackendChoice> {
        let position = usize::try_from(self.0 - 1).ok();
        match position.and_then(|position| vmaf_twin::Backend::names().nth(position)) {
            Some(name) => name.parse().map(BackendChoice::Named),
            None => Ok(BackendChoice::FollowFrames),
        }
    }
}

fn register() -> glib::Type {
    let named = vmaf_twin::Backend::names().map(|name| match name.parse() {
        Ok(vmaf_twin::Backend::Cpu) => (name, "The CPU".to_owned()),
        Ok(_) => (name, format!("A device of the {name} back end")),
        Err(_) => (name, "Unavailable".to_owned()),
    });
    let all = [("auto", "Where the frames are".to_owned())]
        .into_iter()
        .chain(named);
    let leak = |text: &str| {
        CString::new(text)
            .unwrap_or_default()
            .into_raw()
            .cast_const()
    };
    let value = |value, value_name, value_nick| gobject_ffi::GEnumValue {
        value,
        value_name,
        value_nick,
    };
    let values = (0..)
        .zip(all)
        .map(|(number, (nick, about))| value(number, leak(&about), leak(nick)));
    let values =
        Vec::from_iter(values.chain([value(0, std::ptr::null(), std::ptr::null())])).leak();
    // SAFETY: the list ends with a zeroed entry, and it and its strings live for ever.
    unsafe {
        from_glib(gobject_ffi::g_enum_register_static(
            c"GstTwinVmafBackend".as_ptr(),
            values.as_ptr(),
        ))
    }
}

impl StaticType for Backend {
    fn static_type() -> glib::Type {
        static TYPE: LazyLock<glib::Type> = LazyLock::new(register);
        *TYPE
    }
}

impl IntoGlib for Backend {
    type GlibType = i32;

    fn into_glib(self) -> i32 {
        self.0
    }
}

impl FromGlib<i32> for Backend {
    unsafe fn from_glib(number: i32) -> Self {
        Self(number)
    }
}

// SAFETY: the checker lets only values of this type through.
unsafe impl glib::value::FromValue<'_> for Backend {
    type Checker = glib::value::GenericValueTypeChecker<Self>;

    unsafe fn from_value(value: &glib::Value) -> Self {
        // SAFETY: the value holds an enum.
        Self(unsafe { gobject_ffi::g_value_get_enum(value.to_glib_none().0) })
    }
}

impl From<Backend> for glib::Value {
    fn from(backend: Backend) -> Self {
        let mut value = Self::from_type(Backend::static_type());
        // SAFETY: the value holds an enum.
        unsafe { gobject_ffi::g_value_set_enum(value.to_glib_none_mut().0, backend.0) };
        value
    }
}

impl HasParamSpec for Backend {
    type ParamSpec = glib::ParamSpecEnum;
    type SetValue = Self;
    type BuilderFn = fn(&str, Self) -> glib::ParamSpecEnumBuilder<'_, Self>;

    fn param_spec_builder() -> Self::BuilderFn {
        glib::ParamSpecEnum::builder_with_default
    }
}

impl ToValue for Backend {
    fn to_value(&self) -> glib::Value {
        (*self).into()
    }

    fn value_type(&self) -> glib::Type {
        Self::static_type()
    }
}
