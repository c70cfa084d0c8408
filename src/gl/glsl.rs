//! Writes the GLSL that decodes a layout. `model/decode.rs` does the same on the CPU.

use crate::model::{Attribute, AttributeId, Layout, Model, Pack};
use std::ffi::CStr;
use std::fmt::Write;

const INPUT_NAMES: [&CStr; 9] = [
    c"aPosn",
    c"aTex0",
    c"aNorm",
    c"aTans",
    c"aBtan",
    c"aColor",
    c"aJoints",
    c"aWeights",
    c"aTex1",
];

const PREAMBLE: &str = "\
#if __VERSION__ >= 130
#define MESHBUF_IN in
#else
#define MESHBUF_IN attribute
#endif
";

const OCTAHEDRAL: &str = "\
vec3 meshbufOctahedral(vec2 e) {
    float z = 1.0 - abs(e.x) - abs(e.y);
    vec2 folded = (1.0 - abs(e.yx)) * (2.0 * step(0.0, e) - 1.0);
    return normalize(vec3(z < 0.0 ? folded : e, z));
}
";

/// The shader input of each standard attribute.
pub(super) fn input_names() -> impl Iterator<Item = (AttributeId, &'static CStr)> {
    (0..).map(AttributeId).zip(INPUT_NAMES)
}

impl Model {
    /// Vertex shader text that declares the model's inputs and undoes all their packing. Put it
    /// after the `#version` line, in any version of GLSL or GLSL ES.
    ///
    /// It defines `meshbufPosition()`, `meshbufTexCoord()`, `meshbufTexCoord1()`, `meshbufNormal()`,
    /// `meshbufTangent()`, `meshbufBitangent()` and `meshbufColor()`, whether or not the model has those attributes.
    pub fn glsl(&self) -> String {
        decoding(self.layout())
    }
}

fn input(attribute: &Attribute) -> &'static str {
    INPUT_NAMES[usize::from(attribute.id.0)].to_str().unwrap_or_default()
}

pub(super) fn decoding(layout: &Layout) -> String {
    let mut text = PREAMBLE.to_owned();
    for attribute in
        layout.attributes.iter().filter(|attribute| attribute.id < AttributeId::FIRST_CUSTOM)
    {
        let _ = writeln!(text, "MESHBUF_IN vec4 {};", input(attribute));
    }
    for (id, _) in input_names().filter(|&(id, _)| layout.provides(id)) {
        let _ = writeln!(
            text,
            "#define MESHBUF_HAS_{} 1",
            id.name().unwrap_or_default().to_uppercase()
        );
    }
    let vector = |[x, y, z]: [f32; 3]| format!("vec3({x:?}, {y:?}, {z:?})");
    let _ = write!(
        text,
        "#ifdef MESHBUF_SCALE_UNIFORMS\nuniform vec3 uScale;\nuniform vec3 uBias;\n#else\n\
         const vec3 uScale = {};\nconst vec3 uBias = {};\n#endif\n",
        vector(layout.scale),
        vector(layout.bias)
    );
    if layout.octahedral {
        text += OCTAHEDRAL;
    }
    for (signature, body) in functions(layout) {
        let _ = writeln!(text, "{signature} {{ return {body}; }}");
    }
    text
}

fn functions(layout: &Layout) -> [(&'static str, String); 7] {
    let stored = |id, components: &str| {
        let attribute = layout.attribute(id)?;
        let value = format!("{}.{components}", input(attribute));
        let most = attribute.kind.full_scale();
        Some(if layout.is_legacy(attribute) {
            format!("(({value} * {:?} + 1.0) / {:?})", 2.0 * most, 2.0 * most + 1.0)
        } else {
            value
        })
    };
    let octahedral =
        |id, components| stored(id, components).map(|pair| format!("meshbufOctahedral({pair})"));
    let direction = |id| if layout.octahedral { octahedral(id, "xy") } else { stored(id, "xyz") };
    let or = |value: Option<String>, default: &str| value.unwrap_or_else(|| default.to_owned());

    let tangent = match layout.tangent_pack {
        Pack::None => direction(AttributeId::TANGENT),
        _ => octahedral(AttributeId::NORMAL, "zw"),
    };
    let tangent = or(tangent, "vec3(1.0, 0.0, 0.0)");
    let bitangent = layout.bitangent_vector().and_then(|attribute| direction(attribute.id));
    let witness = match (layout.sign_place(), &bitangent) {
        (Some((holder, component)), _) => {
            Some(format!("{}.{}", input(holder), &"xyzw"[component..][..1]))
        }
        (None, Some(bitangent)) if layout.provides(AttributeId::NORMAL) => {
            Some(format!("dot(cross(meshbufNormal(), {tangent}), {bitangent})"))
        }
        _ => None,
    };
    let sign = or(witness.map(|witness| format!("{witness} < 0.0 ? -1.0 : 1.0")), "1.0");
    let position =
        stored(AttributeId::POSITION, "xyz").map(|value| format!("{value} * uScale + uBias"));
    [
        ("vec3 meshbufPosition()", or(position, "vec3(0.0)")),
        ("vec2 meshbufTexCoord()", or(stored(AttributeId::TEXCOORD, "xy"), "vec2(0.0)")),
        ("vec2 meshbufTexCoord1()", or(stored(AttributeId::TEXCOORD1, "xy"), "vec2(0.0)")),
        ("vec3 meshbufNormal()", or(direction(AttributeId::NORMAL), "vec3(0.0, 0.0, 1.0)")),
        ("vec4 meshbufTangent()", format!("vec4({tangent}, {sign})")),
        (
            "vec3 meshbufBitangent()",
            or(bitangent, "cross(meshbufNormal(), meshbufTangent().xyz) * meshbufTangent().w"),
        ),
        ("vec4 meshbufColor()", or(stored(AttributeId::COLOR, "rgba"), "vec4(1.0)")),
    ]
}
