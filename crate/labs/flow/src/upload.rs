//! Labelled points from users' files.

use safelab_experiment::{DataFile, Error};
use safelab_figure::number;
use safelab_formats::Table;
use safelab_numerics::Stream;

use crate::canvas::EDGE;
use crate::centres::locality;
use crate::world::Labelled;

/// Every point is a component that each particle weighs at each step.
const MOST_POINTS: usize = 2048;
/// Half the side of the square into which points are fitted when they do not suit the canvas.
const FITTED: f64 = 2.5;

type Row = ([f64; 2], bool);

/// The points of all the files, and a sentence on how they were used.
pub fn read(files: &[DataFile]) -> Result<(Vec<Labelled>, String), Error> {
    let mut rows = Vec::new();
    for file in files {
        rows.extend(labelled_rows(&Table::read(file)?)?);
    }
    let harmful = rows.iter().filter(|row| row.1).count();
    let mut remark =
        format!("Loaded {} points, {} of them unsafe.", number(rows.len() as f64), number(harmful as f64));
    remark.extend(fit(&mut rows));
    if rows.len() > MOST_POINTS {
        rows = thinned(&rows, harmful);
        remark += &format!(" A fixed random sample of {} is used.", number(MOST_POINTS as f64));
    }
    let mut points: Vec<_> =
        rows.iter().map(|&(at, harmful)| Labelled { at: at.map(|value| value as f32), harmful }).collect();
    // Neighbours then share a group in the softmax, and the order of the rows does not matter.
    points.sort_unstable_by_key(|point| (locality(point.at), point.at.map(f32::to_bits), point.harmful));
    Ok((points, remark))
}

fn labelled_rows(table: &Table) -> Result<Vec<Row>, Error> {
    let mut axes = None;
    for [x, y] in [["x", "y"], ["x0", "x1"], ["x1", "x2"]] {
        axes = axes.or(table.find(x)?.zip(table.find(y)?));
    }
    let (label, safe) =
        (table.find_any(&["unsafe", "is_unsafe", "label", "class"])?, table.find_any(&["safe", "is_safe"])?);
    let (x, y, column) = match (axes, label.or(safe), table.columns()) {
        (Some((x, y)), column @ Some(_), _) | (Some((x, y)), column, 2) => (x, y, column),
        (None, None, 2) => (0, 1, None),
        (None, Some(2), 3) => (0, 1, Some(2)),
        (None, None, 3) if table.names().is_empty() => (0, 1, Some(2)),
        (_, _, count) => {
            let found = if table.names().is_empty() {
                format!("it has {count} unnamed columns")
            } else {
                "its header does not fit".into()
            };
            return Err(table.refuse(&format!(
                "{found}; give the columns x, y and label, where label is safe or unsafe"
            )));
        }
    };
    let true_means_safe = label.is_none() && safe.is_some();
    let is_harmful = |row: usize, column: usize| match table.text(row, column).to_ascii_lowercase().as_str() {
        "unsafe" => Ok(true),
        "safe" => Ok(false),
        "true" | "yes" => Ok(!true_means_safe),
        "false" | "no" => Ok(true_means_safe),
        _ => match table.number(row, column) {
            Ok(flag @ (0.0 | 1.0)) => Ok((flag == 1.0) != true_means_safe),
            _ => Err(table.refuse_cell(row, column, "a label: safe, unsafe, 0, 1, true or false")),
        },
    };
    let read_row = |row| {
        Ok((
            [table.number(row, x)?, table.number(row, y)?],
            column.map_or(Ok(false), |column| is_harmful(row, column))?,
        ))
    };
    (0..table.rows()).map(read_row).collect()
}

/// Centres and scales points that leave the canvas or fill little of it, and says how.
fn fit(rows: &mut [Row]) -> Option<String> {
    let ends = [0, 1].map(|axis| {
        let values = rows.iter().map(|row| row.0[axis]);
        values.fold([f64::MAX, f64::MIN], |[low, high], value| [low.min(value), high.max(value)])
    });
    // Halving first cannot overflow.
    let centre = ends.map(|[low, high]| low / 2.0 + high / 2.0);
    let reach = ends.iter().map(|[low, high]| high / 2.0 - low / 2.0).fold(0.0, f64::max);
    if ends.as_flattened().iter().all(|end| end.abs() <= EDGE.into()) && (reach >= 1.0 || reach == 0.0) {
        return None;
    }
    let unit = if reach > f64::MIN_POSITIVE { reach / FITTED } else { 1.0 };
    rows.iter_mut().for_each(|row| row.0 = [0, 1].map(|axis| (row.0[axis] - centre[axis]) / unit));
    let [x, y, unit] = [centre[0], centre[1], unit].map(number);
    Some(format!(" To fit the canvas, ({x}, {y}) became the origin and {unit} became one unit."))
}

/// One row drawn from each of equal runs within a class. A class keeps its share, and at least one row.
fn thinned(rows: &[Row], harmful: usize) -> Vec<Row> {
    let share = (harmful as f64 / rows.len() as f64 * MOST_POINTS as f64).round() as usize;
    let kept = share.clamp(harmful.min(1), MOST_POINTS - (rows.len() - harmful).min(1));
    let stream = Stream::new(0, "flow thinning");
    let mut sample = Vec::new();
    for (class, count) in [(false, MOST_POINTS - kept), (true, kept)] {
        let members: Vec<&Row> = rows.iter().filter(|row| row.1 == class).collect();
        let start = |run: usize| (run as u64 * members.len() as u64 / count as u64) as u32;
        sample.extend((0..count).map(|run| {
            *members[(start(run) + stream.index(run as u32, start(run + 1) - start(run))) as usize]
        }));
    }
    sample
}
