use safelab_experiment::{DataFile, Error};
use safelab_formats::Table;

const CLEAN: [[f64; 2]; 3] = [[1.5, -2.0], [0.25, 3.0], [-4.0, 0.5]];

fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<[f64; 2]>, Error> {
    let file = DataFile { name: "points".into(), bytes: bytes.as_ref().into() };
    let table = Table::read(&file)?;
    let (x, y) = (table.find("x")?.unwrap_or(0), table.find("y")?.unwrap_or(1));
    (0..table.rows()).map(|row| Ok([table.number(row, x)?, table.number(row, y)?])).collect()
}

fn npy(kind: &str, fortran: bool, shape: &str, body: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), body].concat()
}

#[test]
fn text_as_people_save_it_gives_the_clean_table() {
    let texts = [
        "x,y\n1.5,-2\n0.25,3\n-4,0.5\n",
        "1.5,-2\n0.25,3\n-4,.5",
        "\u{FEFF}X , Y\r\n1.5, -2\r\n\r\n,\r\n0.25,3\r\n−4,0.5,\r\n",
        "x,y\r1.5,-2\r0.25,3\r-4,0.5\r",
        "My points;\nsep=;\n\ny;x\n-2;1,5\n3;0,25\n0,5;-4\n",
        "1,5;-2,0\n0,25;3,0\n-4,0;0,5\n",
        ",x,y,note\n0,1.5,-2,\"a, b\"\n1,0.25,3,\n2,-4,0.5,\n",
        "# y x\n-2.0e+00  1.5e+00\n 3.0e+00  2.5e-01\n 5.0e-01 -4.0e+00\n",
        "x\ty\n1.5\t-2\n0.25\t3\n-4\t0.5\n",
        "y,,x\n-2,,1.5\n3,,0.25\n0.5,,-4\n",
    ];
    for text in texts {
        assert_eq!(read(text), Ok(CLEAN.into()), "{text:?}");
    }
    let wide: Vec<u8> = format!("\u{FEFF}{}", texts[8]).encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(wide), Ok(CLEAN.into()));
}

#[test]
fn every_layout_of_an_array_gives_the_clean_table() {
    let by_rows = CLEAN.concat();
    let by_columns = [CLEAN.map(|row| row[0]), CLEAN.map(|row| row[1])].concat();
    let halves = [0x3E00u16, 0xC000, 0x3400, 0x4200, 0xC400, 0x3800];
    let arrays: [(&str, bool, Vec<u8>); 4] = [
        ("<f8", false, by_rows.iter().flat_map(|value| value.to_le_bytes()).collect()),
        (">f4", false, by_rows.iter().flat_map(|&value| (value as f32).to_be_bytes()).collect()),
        ("<f8", true, by_columns.iter().flat_map(|value| value.to_le_bytes()).collect()),
        ("<f2", false, halves.iter().flat_map(|bits| bits.to_le_bytes()).collect()),
    ];
    for (kind, fortran, body) in arrays {
        assert_eq!(read(npy(kind, fortran, "3, 2", &body)), Ok(CLEAN.into()), "{kind}");
    }
    assert_eq!(read(npy("|i1", false, "1, 2", &[255, 7])), Ok(vec![[-1.0, 7.0]]));
}

#[test]
fn faults_are_named_and_located() {
    let nan: Vec<u8> = [1.0, f64::NAN].iter().flat_map(|value| value.to_le_bytes()).collect();
    let cases: [(Vec<u8>, &str); 12] = [
        ("".into(), "no rows"),
        ("x,y\n".into(), "no rows"),
        ("x,y\r\n1,2\r\n\r\n3,NaN\r\n".into(), "line 4, column 2 is \"NaN\""),
        ("x,y\n1,2\n3\n4,5\n".into(), "line 3, column 2 is \"\""),
        ("x,y\n1,2\n3,4,5\n6,7\n".into(), "line 3 has 3 cells"),
        ("x,y\n1,\"1,234\"\n".into(), "\"1,234\""),
        ("x,X,y\n1,2,3\n".into(), "more than one column"),
        ("PK\x03\x04\0\0".into(), "neither text nor an npy array"),
        (npy("<f8", false, "1, 2", &nan), "row 1, column 2 is \"NaN\""),
        (npy("<f8", false, "2,", &nan), "1 axes"),
        (npy("<f8", false, "4000000000, 2", &nan), "ends before"),
        (npy("<c8", false, "1, 2", &nan), "plain real numbers"),
    ];
    for (bytes, expected) in cases {
        let message = read(bytes).expect_err(expected).to_string();
        assert!(message.starts_with("points: ") && message.contains(expected), "{message}");
    }
}
