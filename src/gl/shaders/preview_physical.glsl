
uniform sampler2D uRoughnessMap, uMetallicMap, uOcclusionMap;
uniform mat3 uRoughnessLookup, uMetallicLookup, uOcclusionLookup;
uniform float uRoughnessSet, uMetallicSet, uOcclusionSet;
uniform vec4 uRoughnessChannel, uMetallicChannel, uOcclusionChannel;
uniform float uRoughness, uMetallic, uOcclusionStrength;
// The camera's up, which is also that of the environment.
uniform vec3 meshbufUp;

const float PI = 3.14159265;
const float KEY_LIGHT = 1.5;

// A lamp of some size, as a surface blurs it. It keeps its power while it widens.
float lamp(vec3 direction, vec3 towards, float size, float blur) {
    float width = size + blur * blur;
    return exp((dot(direction, towards) - 1.0) / width) * size / width;
}

// A studio with a bright ceiling, a dark floor and two lamps. With a blur of 1 it is about what a
// matt surface receives.
vec3 environment(vec3 direction, float blur) {
    float height = dot(direction, meshbufUp), edge = 0.03 + 1.5 * blur;
    vec3 above = mix(vec3(0.62, 0.62, 0.62), vec3(0.60, 0.66, 0.76), clamp(height, 0.0, 1.0));
    vec3 below = vec3(0.17, 0.16, 0.15) * (1.0 + 0.6 * min(height, 0.0) * (1.0 - blur));
    vec3 aside = unitOr(cross(meshbufUp, meshbufLight.xyz), meshbufUp);
    float lamps = 4.0 * lamp(direction, meshbufLight.xyz, 0.02, blur)
                + 2.5 * lamp(direction, normalize(aside + 0.35 * meshbufUp), 0.03, blur);
    return mix(below, above, smoothstep(-edge, edge, height)) + lamps;
}

// The key light on a GGX surface with height-correlated masking, and a matt layer below it.
vec3 directLight(vec3 normal, vec3 toEye, vec3 matt, vec3 reflectance, float roughness) {
    vec3 halfway = unitOr(meshbufLight.xyz + toEye, normal);
    float lit = max(dot(normal, meshbufLight.xyz), 0.0), seen = max(dot(normal, toEye), 1e-3);
    float facing = max(dot(normal, halfway), 0.0), squared = pow(max(roughness, 0.12), 4.0);
    float spread = facing * facing * (squared - 1.0) + 1.0;
    float facets = squared / (PI * spread * spread);
    float visible = 0.5 / (lit * sqrt(seen * seen * (1.0 - squared) + squared)
                         + seen * sqrt(lit * lit * (1.0 - squared) + squared));
    vec3 fresnel = mix(reflectance, vec3(1.0), pow(1.0 - clamp(dot(halfway, toEye), 0.0, 0.999), 5.0));
    return KEY_LIGHT * lit * (matt / PI + fresnel * facets * visible);
}

vec3 ambientLight(vec3 normal, vec3 toEye, vec3 matt, vec3 reflectance, float roughness) {
    // A rough surface reflects less at a glancing angle, and nearer to its normal.
    float glancing = pow(1.0 - clamp(dot(normal, toEye), 0.0, 0.999), 5.0), blur = roughness * roughness;
    vec3 fresnel = mix(reflectance, max(vec3(1.0 - roughness), reflectance), glancing);
    vec3 mirrored = unitOr(mix(reflect(-toEye, normal), normal, blur * blur), normal);
    return matt * environment(normal, 1.0) + fresnel * environment(mirrored, blur);
}

// Khronos's PBR Neutral tone mapping, which leaves all but the brightest colours as they are.
vec3 toneMapped(vec3 color) {
    const float KNEE = 0.76, WHITENING = 0.15;
    float least = min(color.r, min(color.g, color.b));
    color -= least < 0.08 ? least - 6.25 * least * least : 0.04;
    float peak = max(color.r, max(color.g, color.b));
    if (peak < KNEE) return color;
    float limited = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    return mix(vec3(limited), color * limited / peak, 1.0 / (1.0 + WHITENING * (peak - limited)));
}

// It takes and gives linear colours.
vec3 shadePhysically(vec3 color, vec3 emitted, vec3 normal, vec3 toEye) {
    vec4 rough = LOOK_UP(uRoughnessMap, none, uRoughnessLookup, uRoughnessSet);
    vec4 metal = LOOK_UP(uMetallicMap, none, uMetallicLookup, uMetallicSet);
    vec4 open = LOOK_UP(uOcclusionMap, none, uOcclusionLookup, uOcclusionSet);
    float roughness = clamp(uRoughness * dot(rough, uRoughnessChannel), 0.0, 1.0);
    float metallic = clamp(uMetallic * dot(metal, uMetallicChannel), 0.0, 1.0);
    float occlusion = mix(1.0, dot(open, uOcclusionChannel), uOcclusionStrength);
    // What is no metal reflects 4% of the light, and scatters the rest.
    vec3 matt = 0.96 * color * (1.0 - metallic), reflectance = mix(vec3(0.04), color, metallic);
    return toneMapped(emitted + directLight(normal, toEye, matt, reflectance, roughness)
                      + occlusion * ambientLight(normal, toEye, matt, reflectance, roughness));
}
