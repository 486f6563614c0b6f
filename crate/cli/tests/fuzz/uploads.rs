//! The data files that labs take.

use safelab_experiment::{DataFile, Error};

use crate::links::{check, scene};
use crate::pack::{each, npy, safetensors, zip};
use crate::{Files, Seed, Target, file, own_file, seed};

pub const TARGETS: &[Target] = &[Target { name: "uploads", rounds: 1500, seeds, read }];

const SAMA: &str = "sama?n1=2&m2=2";

/// Two labs read their files only when they run.
pub fn read(link: &str, files: &[DataFile]) -> Result<(), Error> {
    match link {
        "flow" => scene("flow?backend=cpu&steps=4&seeds=1", files, "flow"),
        "focal" => scene("focal?backend=cpu&warm_up=1&updates=1&seeds=1&methods=focal", files, "decision"),
        _ => check(link, files).map(drop),
    }
}

/// For [`npy`].
pub fn array(name: &str, [rows, columns]: [usize; 2]) -> DataFile {
    let header = format!("{{'descr': '|u1', 'fortran_order': False, 'shape': ({rows}, {columns}), }}\n");
    file(&format!("{name}.npy"), [header.into_bytes(), vec![1; rows * columns]].concat())
}

pub fn npz(files: Files) -> Files {
    vec![file("arrays.npz", zip(&each(files, npy)))]
}

/// For [`safetensors`].
fn checkpoint(name: &str, byte: u8) -> DataFile {
    let header = r#"{"__metadata__": {"format": "pt"}, "h.0.weight": {"dtype": "F16", "shape": [8, 8], "data_offsets": [0, 128]}}"#;
    file(&format!("{name}.safetensors"), [header.as_bytes(), b"\n", &[byte; 128]].concat())
}

fn seeds() -> Vec<Seed> {
    let examples = [
        ("flow", "flow/moons.csv"),
        ("flow", "flow/moons.npy"),
        ("focal", "focal/heater.csv"),
        ("focal", "focal/heater.npz"),
        ("riskshield", "risks.csv"),
        ("safecut", "safecut/digits.npz"),
    ];
    let steps = [
        ("observations", 2),
        ("next_observations", 2),
        ("actions", 1),
        ("rewards", 1),
        ("costs", 1),
        ("dones", 1),
    ];
    let outputs = [("features", 3), ("target_predictions", 2), ("peer_predictions", 1), ("labels", 1)];
    let arrays = |widths: &[(&str, usize)]| {
        widths.iter().map(|&(name, width)| array(name, [40, width])).collect::<Files>()
    };
    let table = |&(name, width): &(&str, usize)| {
        file(&format!("{name}.csv"), (["1"].repeat(width).join(",") + "\n").repeat(40))
    };
    let wide = "\u{FEFF}x;y;label\r\n1,5;2;safe\r\n0;−1;unsafe\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    let mut seeds = Vec::from(examples.map(|(lab, path)| seed(lab, [own_file(&format!("examples/{path}"))])));
    seeds.extend([
        seed("flow", [file("wide.csv", wide.collect::<Vec<u8>>())]),
        seed("safecut", outputs.iter().map(table)),
        seed(SAMA, [table(&("update", 8))]),
        Seed { pack: npz, ..seed("focal", arrays(&steps)) },
        Seed { pack: npz, ..seed("safecut", arrays(&outputs)) },
        Seed { pack: |files| each(files, npy), ..seed(SAMA, [array("update", [8, 8])]) },
        Seed { pack: |files| each(files, safetensors), ..seed(SAMA, [checkpoint("one", 0x3C)]) },
        Seed {
            pack: |files| each(files, safetensors),
            ..seed("sama?n1=2&m2=2&layer=0", [checkpoint("base", 0x3C), checkpoint("tuned", 0x3D)])
        },
    ]);
    seeds
}
