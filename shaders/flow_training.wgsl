// Twin of Recipe::gradient in crate/labs/flow/src/meanflow.rs, for points in the plane.

const BATCH = 256u;
const HALF = BATCH / 2u;
const WITH_SPAN = HALF * 3u / 4u;
const DECAYS = vec2f(0.9, 0.99);
const SMOOTHING = 0.01;

// Matches Course in crate/labs/flow/src/gpu/training.rs.
struct Course {
    mixture: Mixture,
    prompt_count: u32,
    examples: vec2u,
    // Each prompt and its prior.
    prompts: array<vec2f>,
}

@group(0) @binding(0) var<storage, read> course: Course;

// The example's v and span.
var<workgroup> lesson: vec3f;

fn pick(prompt: f32, class_draw: f32, place: f32) -> vec2f {
    let mixture = course.mixture;
    let range = select(vec2u(0u, mixture.safe), vec2u(mixture.safe, mixture.harmful), class_draw < prompt);
    return centres[range.x + min(u32(place * f32(range.y)), range.y - 1u)][0];
}

fn draw_example(example: u32) {
    let stream = stream_child(course.examples, 2u * clock.done + example / HALF);
    let index = example % HALF;
    let prompt = course.prompts[u32(stream_uniform(stream, index) * f32(course.prompt_count))];
    let t = min(1.1 * stream_uniform(stream, HALF + index), 1.0);
    let span = select(0.0, t * min(1.2 * stream_uniform(stream, 2u * HALF + index), 1.0), index < WITH_SPAN);
    let centre = pick(prompt.x, stream_uniform(stream, 3u * HALF + index), stream_uniform(stream, 4u * HALF + index));
    let noise = stream_child(stream, 0xFFFFFFFFu);
    let draw = vec2f(stream_normal(stream_child(noise, 0u), index), stream_normal(stream_child(noise, 1u), index));
    let x = (1.0 - t) * centre + sqrt(variance(course.mixture, t)) * draw;
    let v = velocity(course.mixture, Point(x), t, prompt.y)[0];
    units[0] = vec2f(x.x, v.x);
    units[1] = vec2f(x.y, v.y);
    units[2] = vec2f(t, 1.0);
    units[3] = vec2f(span, 1.0);
    units[4] = vec2f(prompt.x, 0.0);
    lesson = vec3f(v, span);
}

@compute @workgroup_size(WIDTH)
fn learn(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) unit: u32) {
    if unit == 0u {
        draw_example(group.x);
    }
    forward(group.x, unit);
    let error = vec2f(units[0].x, units[1].x) - (lesson.xy - lesson.z * vec2f(units[0].y, units[1].y));
    let size = sqrt(dot(error, error) + SMOOTHING);
    if unit == 0u {
        tapes[group.x].loss = size;
    }
    backward(group.x, unit, select(0.0, error[unit % 2u] / (size * f32(BATCH)), unit < OUTPUTS));
}
