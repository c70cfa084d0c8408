/* Draws a glTF model with the host's own physically based shader, after a shadow pass.
 * meshbuf binds the maps that the shader declares, and says which texture coordinates each uses. */
#include "offscreen.h"

enum { WIDTH = 800, HEIGHT = 500, SHADOW_SIDE = 2048, SHADOW_UNIT = 0 };

static const char *const VERTEX =
    "uniform mat4 uViewProjection, uModel, sunCamera;\n"
    "uniform mat3 uNormalMatrix;\n"
    "out vec3 position, normal, fromSun;\n"
    "out vec4 uvs, tint;\n"
    "void main() {\n"
    "    vec4 world = uModel * vec4(meshbufSkinPosition(meshbufPosition()), 1);\n"
    "    gl_Position = uViewProjection * world;\n"
    "    position = world.xyz;\n"
    "    normal = uNormalMatrix * meshbufSkinNormal(meshbufNormal());\n"
    "    fromSun = (sunCamera * world).xyz * 0.5 + 0.5;\n"
    "    uvs = vec4(meshbufTexCoord(), meshbufTexCoord1());\n"
    "    tint = meshbufColor();\n"
    "}\n";

/* Every slot's uniforms are named alike, so one macro declares them and another samples the map. */
static const char *const INPUTS =
    "#version 130\n"
    "#define SLOT(map, lookup, set) uniform sampler2D map; uniform mat3 lookup; uniform float set\n"
    "#define SAMPLE(map, lookup, set) texture(map, (lookup * vec3(mix(uvs.xy, uvs.zw, set), 1)).xy)\n"
    "in vec3 position, normal, fromSun;\n"
    "in vec4 uvs, tint;\n"
    "SLOT(uDiffuseMap, uDiffuseLookup, uDiffuseSet);\n"
    "uniform float uOpacity, uAlphaCutoff;\n";

static const char *const CASTING =
    "void main() {\n"
    "    float alpha = uOpacity * tint.a * SAMPLE(uDiffuseMap, uDiffuseLookup, uDiffuseSet).a;\n"
    "    if (alpha < uAlphaCutoff) discard;\n"
    "}\n";

static const char *const SHADING =
    "SLOT(uRoughnessMap, uRoughnessLookup, uRoughnessSet);\n"
    "SLOT(uMetallicMap, uMetallicLookup, uMetallicSet);\n"
    "SLOT(uOcclusionMap, uOcclusionLookup, uOcclusionSet);\n"
    "SLOT(uEmissiveMap, uEmissiveLookup, uEmissiveSet);\n"
    "uniform vec4 uRoughnessChannel, uMetallicChannel, uOcclusionChannel, uEye;\n"
    "uniform vec3 uDiffuse, uEmissive, toSun;\n"
    "uniform float uRoughness, uMetallic, uOcclusionStrength;\n"
    "uniform sampler2DShadow shadowMap;\n"
    "vec3 sky(vec3 way, float blur) {\n"
    "    return mix(vec3(0.22, 0.2, 0.18), vec3(0.4, 0.48, 0.6), smoothstep(-blur, blur, way.y));\n"
    "}\n"
    "void main() {\n"
    "    vec4 base = vec4(uDiffuse, uOpacity) * tint * SAMPLE(uDiffuseMap, uDiffuseLookup, uDiffuseSet);\n"
    "    if (base.a < uAlphaCutoff) discard;\n"
    "    float rough = uRoughness * dot(SAMPLE(uRoughnessMap, uRoughnessLookup, uRoughnessSet), uRoughnessChannel);\n"
    "    float metal = uMetallic * dot(SAMPLE(uMetallicMap, uMetallicLookup, uMetallicSet), uMetallicChannel);\n"
    "    float open = dot(SAMPLE(uOcclusionMap, uOcclusionLookup, uOcclusionSet), uOcclusionChannel);\n"
    "    vec3 n = normalize(gl_FrontFacing ? normal : -normal), toEye = normalize(uEye.xyz - position * uEye.w);\n"
    "    vec3 halfway = normalize(toSun + toEye);\n"
    "    vec3 matt = base.rgb * (1.0 - metal), mirror = mix(vec3(0.04), base.rgb, metal);\n"
    "    float lit = max(dot(n, toSun), 0.0), seen = max(dot(n, toEye), 0.001), width = pow(max(rough, 0.1), 2.0);\n"
    "    float spread = pow(max(dot(n, halfway), 0.0), 2.0) * (width * width - 1.0) + 1.0;\n"
    "    float ggx = width * width / (spread * spread) * 0.5 / mix(2.0 * lit * seen, lit + seen, width);\n"
    "    vec3 fresnel = mix(mirror, vec3(1), pow(1.0 - clamp(dot(halfway, toEye), 0.0, 0.999), 5.0));\n"
    "    vec3 sun = 0.7 * lit * texture(shadowMap, fromSun) * (matt + fresnel * ggx);\n"
    "    vec3 ambient = matt * sky(n, 1.0) + mirror * sky(reflect(-toEye, n), 0.02 + width);\n"
    "    vec3 glow = uEmissive * SAMPLE(uEmissiveMap, uEmissiveLookup, uEmissiveSet).rgb;\n"
    "    gl_FragColor = vec4(pow(sun + ambient * mix(1.0, open, uOcclusionStrength) + glow, vec3(1.0 / 2.2)), base.a);\n"
    "}\n";

static GLuint linkProgram(MeshbufGl *gl, const MeshbufModel *model, const MeshbufGpuModel *gpu, const char *body) {
    const char *vertex[] = {"#version 130\n", meshbufGetGlsl(model), meshbufGetSkinningGlsl(gpu), VERTEX};
    const char *fragment[] = {INPUTS, body};
    GLuint program = glCreateProgram();
    offscreenAttach(program, GL_VERTEX_SHADER, 4, vertex);
    offscreenAttach(program, GL_FRAGMENT_SHADER, 2, fragment);
    check(meshbufBindAttributes(gl, program, NULL));
    glLinkProgram(program);
    return program;
}

/* The sun's direction, and two more at right angles to it. */
static const float SUN[3][3] = {{0.6f, 0, 0.8f}, {0.48f, 0.8f, -0.36f}, {-0.64f, 0.6f, 0.48f}};

/* An orthographic camera that looks along the sun's rays and holds the whole model. */
static void aimSun(const MeshbufInfo *info, float camera[16]) {
    float reach = 0;
    for (int axis = 0; axis < 3; axis++) reach += (info->boundsMax[axis] - info->boundsMin[axis]) / 2;
    for (int row = 0; row < 3; row++) {
        camera[12 + row] = 0;
        for (int axis = 0; axis < 3; axis++) {
            float entry = SUN[row][axis] / (row == 2 ? -reach : reach);
            camera[4 * axis + row] = entry;
            camera[12 + row] -= entry * (info->boundsMin[axis] + info->boundsMax[axis]) / 2;
        }
    }
    camera[3] = camera[7] = camera[11] = 0, camera[15] = 1;
}

/* Draws into a new depth texture, and leaves that bound to SHADOW_UNIT. */
static void castShadows(const MeshbufGpuModel *gpu, const MeshbufDrawOptions *draw) {
    GLint screen;
    GLuint texture, framebuffer;
    glGetIntegerv(GL_FRAMEBUFFER_BINDING, &screen);
    glGenTextures(1, &texture);
    glActiveTexture(GL_TEXTURE0 + SHADOW_UNIT);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT24, SHADOW_SIDE, SHADOW_SIDE, 0, GL_DEPTH_COMPONENT, GL_FLOAT, NULL);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_TEXTURE_2D, texture, 0);
    glDrawBuffer(GL_NONE);
    glViewport(0, 0, SHADOW_SIDE, SHADOW_SIDE);
    glClear(GL_DEPTH_BUFFER_BIT);
    glEnable(GL_POLYGON_OFFSET_FILL);
    glPolygonOffset(3, 8);
    check(meshbufDraw(gpu, draw));
    glDisable(GL_POLYGON_OFFSET_FILL);
    glBindFramebuffer(GL_FRAMEBUFFER, (GLuint)screen);
    glViewport(0, 0, WIDTH, HEIGHT);
}

int main(int argc, char **argv) {
    usage(argc == 3, "pbr_shadow MODEL.glb PICTURE.png");
    MeshbufGl *gl = offscreenOpen(WIDTH, HEIGHT);

    MeshbufModel *model;
    MeshbufGpuModel *gpu;
    MeshbufLoadOptions load = MESHBUF_LOAD_OPTIONS_INIT;
    load.flags = MESHBUF_LOAD_KEEP_TEXCOORDS | MESHBUF_LOAD_GENERATE_NORMALS;
    MeshbufUploadOptions upload = MESHBUF_UPLOAD_OPTIONS_INIT;
    upload.flags = MESHBUF_UPLOAD_SRGB;
    upload.anisotropy = 8;
    check(meshbufLoadFile(argv[1], &load, &model));
    check(meshbufUpload(gl, model, &upload, &gpu));

    const MeshbufInfo *info = meshbufGetInfo(model);
    float sunCamera[16], camera[16];
    aimSun(info, sunCamera);
    check(meshbufFrameBounds(info->boundsMin, info->boundsMax, info->upAxis, (float)WIDTH / HEIGHT, 0.3f, 0.6f, camera));

    MeshbufDrawOptions draw = MESHBUF_DRAW_OPTIONS_INIT;
    draw.firstTextureUnit = SHADOW_UNIT + 1;
    draw.flags = MESHBUF_DRAW_WHOLE_MATERIALS | MESHBUF_DRAW_SKIP_BLENDED;
    draw.program = linkProgram(gl, model, gpu, CASTING);
    draw.viewProjection = sunCamera;
    castShadows(gpu, &draw);

    draw.flags = MESHBUF_DRAW_WHOLE_MATERIALS | MESHBUF_DRAW_CULL_BACK_FACES;
    draw.program = linkProgram(gl, model, gpu, SHADING);
    draw.viewProjection = camera;
    glUseProgram(draw.program);
    glUniformMatrix4fv(glGetUniformLocation(draw.program, "sunCamera"), 1, GL_FALSE, sunCamera);
    glUniform3fv(glGetUniformLocation(draw.program, "toSun"), 1, SUN[2]);
    glUniform1i(glGetUniformLocation(draw.program, "shadowMap"), SHADOW_UNIT);
    check(meshbufDraw(gpu, &draw));

    meshbufFreeGpuModel(gpu);
    meshbufFreeModel(model);
    return offscreenSave(gl, argv[2]);
}
