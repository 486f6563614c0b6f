// Twin of neighbours.rs in crate/labs/safecut/src: a thread for each row, which keeps that row's list.
// A workgroup stages its rows and a panel of candidates in shared memory, DEPTH features at a time.

const THREADS = 64u;
const PANEL = 32u;
// Rows are padded with zeros to a multiple of this.
const DEPTH = 16u;

struct Job {
    k: u32,
    stride: u32,
    own_first: u32,
    own_count: u32,
    other_first: u32,
    other_count: u32,
}

struct Neighbour {
    cosine: f32,
    row: u32,
}

@group(0) @binding(0) var<storage, read> job: Job;
@group(0) @binding(1) var<storage, read> own: array<f32>;
@group(0) @binding(2) var<storage, read> other: array<f32>;
@group(0) @binding(3) var<storage, read_write> lists: array<Neighbour>;

var<workgroup> own_part: array<f32, DEPTH * THREADS>;
var<workgroup> other_part: array<f32, DEPTH * PANEL>;

fn beats(first: Neighbour, second: Neighbour) -> bool {
    return first.cosine > second.cosine || (first.cosine == second.cosine && first.row < second.row);
}

fn offer(row: u32, candidate: Neighbour) {
    let list = row * job.k;
    var place = job.k - 1u;
    if beats(candidate, lists[list + place]) {
        while place > 0u && beats(candidate, lists[list + place - 1u]) {
            lists[list + place] = lists[list + place - 1u];
            place--;
        }
        lists[list + place] = candidate;
    }
}

@compute @workgroup_size(THREADS)
fn tile(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let row = group.x * THREADS + thread;
    for (var start = 0u; start < job.other_count; start += PANEL) {
        var cosines = array<vec4f, PANEL / 4u>();
        for (var feature = 0u; feature < job.stride; feature += DEPTH) {
            for (var slot = thread; slot < DEPTH * THREADS; slot += THREADS) {
                let source = min(group.x * THREADS + slot / DEPTH, job.own_count - 1u);
                own_part[slot % DEPTH * THREADS + slot / DEPTH] = own[source * job.stride + feature + slot % DEPTH];
            }
            for (var slot = thread; slot < DEPTH * PANEL; slot += THREADS) {
                let source = min(start + slot / DEPTH, job.other_count - 1u);
                other_part[slot % DEPTH * PANEL + slot / DEPTH] = other[source * job.stride + feature + slot % DEPTH];
            }
            workgroupBarrier();
            for (var term = 0u; term < DEPTH; term++) {
                let value = own_part[term * THREADS + thread];
                for (var quad = 0u; quad < PANEL / 4u; quad++) {
                    let at = term * PANEL + 4u * quad;
                    cosines[quad] += value * vec4f(other_part[at], other_part[at + 1u], other_part[at + 2u], other_part[at + 3u]);
                }
            }
            workgroupBarrier();
        }
        for (var column = 0u; column < min(PANEL, job.other_count - start); column++) {
            let candidate = job.other_first + start + column;
            if row < job.own_count && candidate != job.own_first + row {
                offer(row, Neighbour(cosines[column / 4u][column % 4u], candidate));
            }
        }
    }
}
