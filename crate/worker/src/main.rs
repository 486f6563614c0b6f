//! Links the module. It is apart from the library so that only the link is optimised for speed.

fn main() {
    safelab_worker::start();
}
