#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Isa;

impl Isa {
    pub fn best(_cpumask: u64) -> Self {
        Self
    }

    pub fn compile<R>(self, code: impl FnOnce() -> R) -> R {
        code()
    }
}
