// The kernel language on Vulkan. It uses no subgroup operation and no 64-bit atomic.

#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require

#define i64 int64_t
#define u64 uint64_t

#define FN
#define CONSTANT const
#define SHARED shared
#define INOUT(type) inout type
#define UNROLL [[unroll]]
// glslc drops `precise` from the copies that it makes of a loop's body, so the driver must unroll these.
#define UNROLL_PRECISE
#define NO_UNROLL [[dont_unroll]]
// `pictures` has the largest sample, four bits for each picture's count of unused low bits, and the age.
#define PARAMS layout(push_constant, std430) uniform Push { uvec4 pictures; Params p; };

#define THREAD int(gl_LocalInvocationIndex)
#define GROUP_X int(gl_WorkGroupID.x)
#define GROUP_Y int(gl_WorkGroupID.y)
#define AGE pictures[2]

layout(local_size_x = GROUP_SIZE) in;
layout(binding = 0, std430) buffer Arena { uint arena[]; };
layout(binding = 0, std430) buffer ArenaOfFours { vec4 fours[]; };
// Three for each picture. Each view shows its component as red.
layout(binding = 1) uniform texture2D components[15];
layout(binding = 2, std430) buffer State { uvec4 state_entries[]; };

float reciprocal(float x) { return 1.0 / x; }
i64 wide_product(int a, int b) { return i64(a) * i64(b); }

uint to_sample(int picture, float texel);
// A macro, so that the index is a constant: dynamic indexing is an optional feature.
#define pixel(picture, component, x, y) to_sample(picture, texelFetch(components[3 * (picture) + (component)], ivec2(x, y), 0).r)

struct Four {
    vec4 at;
};
Four load_four(uint word) { return Four(fours[word >> 2]); }
void store_four(uint word, Four values) { fours[word >> 2] = values.at; }

struct Words {
    uvec4 at;
};
Words load_state(uint entry) { return Words(state_entries[entry]); }
void store_state(uint entry, Words words) { state_entries[entry] = words.at; }

void add_to_arena(uint word, i64 value) {
    uint low = uint(value);
    uint carry = uint(atomicAdd(arena[word], low) + low < low);
    uint high = uint(value >> 32) + carry;
    if (high != 0) atomicAdd(arena[word + 1], high);
}

#include "common.h"
#include "constants.h"
#include "kernel.glsl"

// For speed: added to 2^23, a number is rounded into the low bits, and a conversion would be slower.
uint to_whole(float texel, float peak) { return floatBitsToUint(texel * peak + 8388608.0) & 0xffffu; }

uint to_sample(int picture, float texel) {
#if WIDE
    uint word = to_whole(texel, 65535.0);
    return min(word >> (pictures[1] >> 4 * picture & 15), pictures[0]);
#else
    return to_whole(texel, 255.0);
#endif
}

void main() { run(); }
