//! The digest.

/// The 32-bit FNV-1a hash of the text's UTF-8 bytes.
pub fn digest(text: &str) -> u32 {
    text.bytes().fold(2_166_136_261, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(16_777_619)
    })
}
