//! What becomes of each extension that a file uses or requires.

use super::layers::LAYERS;
use super::schema::{BASIS, DRACO, LIGHTS, MESHOPT, Root, VARIANTS, VISIBILITY, WEBP};
use crate::base::error::{Error, Place, Result};
use crate::base::warning::WarningKind;
use crate::formats::job::Job;

const ALWAYS_READ: [&str; 11] = [
    VARIANTS,
    "EXT_mesh_gpu_instancing",
    VISIBILITY,
    LIGHTS,
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    "MSFT_texture_dds",
];

/// Each extension that needs a Cargo feature, the feature's name, and whether this build has it.
const OPTIONAL: [(&str, &str, bool); 5] = [
    (BASIS, "basis", cfg!(feature = "basis")),
    (DRACO, "draco", cfg!(feature = "draco")),
    (MESHOPT[0], "meshopt", cfg!(feature = "meshopt")),
    (MESHOPT[1], "meshopt", cfg!(feature = "meshopt")),
    (WEBP, "webp", cfg!(feature = "webp")),
];

/// Extensions are named `VENDOR_subject_detail`. Those about these subjects leave the geometry and
/// the clips as they are, so a model is still of use without them.
const SUBJECTS_OF_LOOKS: [&str; 11] = [
    "blend",
    "lights",
    "material",
    "materials",
    "packing",
    "shaders",
    "technique",
    "techniques",
    "texture",
    "textures",
    "xmp",
];

impl Root<'_> {
    pub(super) fn requires(&self, extension: &str) -> bool {
        self.extensions_required.iter().any(|name| **name == *extension)
    }
}

/// Refuses a file that cannot be read without an extension, and warns of each other that is ignored.
pub(super) fn check(root: &Root, job: &mut Job) -> Result<()> {
    let required = root.extensions_required.iter().map(|name| (&**name, true));
    let used = root.extensions_used.iter().map(|name| (&**name, false));
    for (name, is_required) in required.chain(used) {
        let feature = OPTIONAL.iter().find(|(extension, ..)| *extension == name);
        let cause = match feature {
            Some((_, _, true)) => continue,
            Some((_, feature, false)) if is_required => {
                return Err(Error::lacks_feature(feature).within(name));
            }
            Some((_, feature, false)) => {
                format!("the extension {name} is ignored: {}", Error::lacks_feature(feature))
            }
            None if name.is_empty() || ALWAYS_READ.contains(&name) => continue,
            None if LAYERS.iter().any(|layer| layer.extension == name) => continue,
            None if is_required && !is_about_looks(name) => {
                let cause = format!("the file requires the extension {name}, which meshbuf lacks");
                return Err(Error::unsupported(cause));
            }
            None => format!("the extension {name} is ignored"),
        };
        job.warn(WarningKind::UnknownFeature, Place::Whole, cause);
    }
    Ok(())
}

fn is_about_looks(extension: &str) -> bool {
    extension.split('_').nth(1).is_some_and(|subject| SUBJECTS_OF_LOOKS.contains(&subject))
}
