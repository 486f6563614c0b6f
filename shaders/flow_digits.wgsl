// The sizes of the flow kernels for 8 × 8 images.

alias Pack = vec4f;
const PACK = 4u;
const PACKS = 16u;
const WIDTH = 160u;
const PREDICTS_CLEAN_POINT = true;
