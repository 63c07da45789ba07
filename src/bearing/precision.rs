//! How closely a motion is followed. A rough look is cheap, and tells where a fine one is needed.

#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    /// To about 1%.
    Rough,
    /// To about 0.05%.
    Fine,
}
