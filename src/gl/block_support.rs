//! Which compressed texture formats a context takes.

use crate::model::BlockFormat;
use ::gl::types::GLenum;

/// A family of formats whose sRGB forms come with an extension of their own.
#[derive(Clone, Copy)]
struct Family {
    linear: bool,
    srgb: bool,
}

impl Family {
    fn has(self, srgb: bool) -> bool {
        self.linear && (self.srgb || !srgb)
    }
}

/// Which families of formats a context has.
#[derive(Clone, Copy)]
pub(super) struct BlockSupport {
    s3tc: Family,
    rgtc: bool,
    bptc: bool,
    etc1: bool,
    etc2: bool,
    pvrtc: Family,
    astc: bool,
    es: bool,
    /// The largest level of a BC texture must be whole blocks, as WebGL and Direct3D demand.
    needs_whole_bc_blocks: bool,
}

impl BlockSupport {
    /// The context's own list of formats is incomplete in the core profile, so this goes by its
    /// extensions and by `name`, its version string.
    pub(super) fn new(
        name: &str,
        es: bool,
        webgl: bool,
        version: (u32, u32),
        has: impl Fn(&str) -> bool,
    ) -> Self {
        let has = |extension: &&str| has(&format!("GL_{extension}"));
        let any = |extensions: &[&str]| extensions.iter().any(has);
        let desktop = |least| !es && version >= least;
        // WebGL 2 lacks the formats that ES 3 promises.
        let embedded = |least| es && !webgl && version >= least;
        let s3tc_in_parts = [
            "EXT_texture_compression_dxt1",
            "ANGLE_texture_compression_dxt3",
            "ANGLE_texture_compression_dxt5",
        ];
        Self {
            s3tc: Family {
                linear: any(&["EXT_texture_compression_s3tc", "WEBGL_compressed_texture_s3tc"])
                    || s3tc_in_parts.iter().all(has),
                srgb: any(&[
                    "EXT_texture_sRGB",
                    "EXT_texture_compression_s3tc_srgb",
                    "WEBGL_compressed_texture_s3tc_srgb",
                ]),
            },
            rgtc: desktop((3, 0))
                || any(&["ARB_texture_compression_rgtc", "EXT_texture_compression_rgtc"]),
            bptc: desktop((4, 2))
                || any(&["ARB_texture_compression_bptc", "EXT_texture_compression_bptc"]),
            etc1: any(&["OES_compressed_ETC1_RGB8_texture", "WEBGL_compressed_texture_etc1"]),
            etc2: desktop((4, 3))
                || embedded((3, 0))
                || any(&["ARB_ES3_compatibility", "WEBGL_compressed_texture_etc"]),
            pvrtc: Family {
                linear: any(&["IMG_texture_compression_pvrtc", "WEBGL_compressed_texture_pvrtc"]),
                srgb: any(&["EXT_pvrtc_sRGB"]),
            },
            astc: embedded((3, 2))
                || any(&["KHR_texture_compression_astc_ldr", "WEBGL_compressed_texture_astc"]),
            es,
            needs_whole_bc_blocks: webgl || name.contains("ANGLE"),
        }
    }

    /// Whether a texture of this format may have this size at its largest level.
    pub(super) fn allows_size(&self, format: BlockFormat, size: [u32; 2]) -> bool {
        use BlockFormat::*;
        let is_bc =
            matches!(format, Bc1 | Bc1Rgb | Bc2 | Bc3 | Bc4 | Bc5 | Bc6h | Bc6hSigned | Bc7);
        !(is_bc && self.needs_whole_bc_blocks) || size.iter().all(|side| side.is_multiple_of(4))
    }

    /// Whether a Basis texture should become this format. Most desktop drivers that list ETC or ASTC
    /// decode them to pixels, so there those are only for want of BC.
    pub(super) fn is_worth_making(&self, format: BlockFormat, srgb: bool) -> bool {
        use BlockFormat::*;
        let is_mobile = matches!(format, Etc1 | Etc2Rgb | Etc2Rgba | EacRg | Astc(..));
        let is_emulated = is_mobile && !self.es && (self.bptc || self.s3tc.linear);
        !is_emulated && self.gl_enum(format, srgb).is_some()
    }

    pub(super) fn gl_enum(&self, format: BlockFormat, srgb: bool) -> Option<GLenum> {
        use BlockFormat::*;
        let is_there = match format {
            Bc1 | Bc1Rgb | Bc2 | Bc3 => self.s3tc.has(srgb),
            Bc4 | Bc5 => self.rgtc,
            Bc6h | Bc6hSigned | Bc7 => self.bptc,
            // ETC2 contains ETC1.
            Etc1 if self.etc2 => return self.gl_enum(Etc2Rgb, srgb),
            Etc1 => self.etc1,
            Etc2Rgb | Etc2RgbA1 | Etc2Rgba | EacR | EacRg => self.etc2,
            Pvrtc2 | Pvrtc4 => self.pvrtc.has(srgb),
            Astc(..) => self.astc,
        };
        if !is_there {
            return None;
        }
        if srgb { format.srgb_gl_enum() } else { Some(format.gl_enum()) }
    }
}
