// The sizes of the flow kernels for points in the plane.

alias Pack = vec2f;
const PACK = 2u;
const PACKS = 1u;
const WIDTH = 64u;
const PREDICTS_CLEAN_POINT = false;
