#if __VERSION__ >= 130
#define VARYING out
#else
#define VARYING varying
#endif

uniform mat4 uViewProjection;
uniform mat4 uModel;
uniform vec4 uEye;
#ifdef INSTANCED
MESHBUF_IN mat4 aInstance;
#endif
#ifdef SMOOTH_NORMALS
MESHBUF_IN vec3 aNorm;
#endif

VARYING vec3 vLocal;
VARYING vec3 vToEye;
VARYING vec4 vTexCoord;
VARYING vec4 vColor;
VARYING vec3 vNormal;
VARYING vec3 vTangent;
VARYING vec3 vBitangent;

void main() {
    vec3 position = meshbufPosition();
#ifdef SMOOTH_NORMALS
    vec3 normal = aNorm;
#else
    vec3 normal = meshbufNormal();
#endif
    vec3 tangent = meshbufTangent().xyz;
    vec3 bitangent = meshbufBitangent();
#ifdef SKINNED
    position = meshbufSkinPosition(position);
    normal = meshbufSkinNormal(normal);
    tangent = meshbufSkinTangent(meshbufTangent()).xyz;
    bitangent = cross(normal, tangent) * meshbufTangent().w;
#endif

#ifdef INSTANCED
    mat4 world = aInstance * uModel;
#else
    mat4 world = uModel;
#endif
    mat3 axes = mat3(world[0].xyz, world[1].xyz, world[2].xyz);
    mat3 cofactors = mat3(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    float size = length(axes[0]);
    vec4 placed = world * vec4(position, 1.0);

    // Without the translation, so that derivatives keep their precision far from the origin.
    vLocal = axes * position;
    vToEye = uEye.xyz - placed.xyz * uEye.w;
#ifdef DETAILED
    vTexCoord = vec4(meshbufTexCoord(), meshbufTexCoord1());
#else
    vTexCoord = vec4(meshbufTexCoord(), 0.0, 0.0);
#endif
    vColor = meshbufColor();
    vNormal = cofactors * normal * (sign(dot(axes[0], cofactors[0])) / (size * size));
    vTangent = axes * tangent / size;
    vBitangent = axes * bitangent / size;
    gl_Position = uViewProjection * placed;
    gl_PointSize = 3.0;
}
