use safelab_engine::native;
use safelab_experiment::{Experiment, Likeness, Processor, Record, Replay};

use crate::{LABS, catalogue};

const LINK: &str = "bandit?preset=two-ray-gap&horizon=4096";

/// Replays a link whose record has been changed and sealed again.
fn replay(link: &str, change: impl Fn(&mut Record)) -> Replay {
    let mut copy = Experiment::parse(&native::report(&LABS, link).unwrap().link, &catalogue()).unwrap();
    change(copy.record.as_mut().unwrap());
    native::report(&LABS, &copy.link()).unwrap().replay.unwrap()
}

#[test]
fn a_replay_is_identical_or_says_why_not() {
    assert_eq!(replay(LINK, |_| ()).status, Likeness::Identical);
    let faulty = replay(LINK, |record| record.digest = Some("0".into()));
    assert!(faulty.status == Likeness::Differs && faulty.reason.contains("digest"));
    let older = replay(LINK, |record| (record.digest, record.revision) = (Some("0".into()), 0));
    assert!(older.status == Likeness::Differs && older.reason.contains("revision 0"));
    let astray = replay(LINK, |record| (record.digest, record.saw[0].1[0]) = (None, Some(1e6)));
    assert!(
        astray.status == Likeness::Differs && astray.reason.contains("was 1,000,000"),
        "{}",
        astray.reason
    );
}

#[test]
fn every_labs_gpu_link_agrees_on_the_cpu() {
    for spec in crate::chosen_specs() {
        let on_gpu = native::report(&LABS, &format!("{}?seeds=2&backend=gpu&{}", spec.id, spec.short));
        if !spec.kernels {
            assert!(on_gpu.unwrap_err().to_string().contains("no GPU kernel"));
            continue;
        }
        let on_gpu = on_gpu.unwrap();
        assert_eq!(on_gpu.backend, Processor::Gpu);
        let mut copy = Experiment::parse(&on_gpu.link, &[spec]).unwrap();
        assert_eq!(copy.text("backend"), "prefer-gpu");
        copy.set("backend", "cpu").unwrap();
        let replay = native::report(&LABS, &copy.link()).unwrap().replay.unwrap();
        assert_eq!(replay.status, Likeness::Agrees, "{}: {}", spec.id, replay.reason);
    }
}
