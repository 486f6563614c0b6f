//! Users' transitions, from CSV or npz. `docs/focal.md` has the layouts.

use safelab_experiment::{DataFile, Error};
use safelab_formats::{Bundle, Table};

use crate::dataset::Log;

const LEAST_ROWS: usize = 32;
const MOST_STATES: usize = 128;
const MOST_ACTIONS: usize = 32;
/// Checked before columns are paired or copied, which costs far more than the file's size.
const MOST_COLUMNS: usize = 1024;
/// Squares of anything larger would overflow.
const LARGEST: f64 = 1e30;
const REWARDS: &[&str] = &["reward", "rewards", "r"];
const COSTS: &[&str] = &["cost", "costs", "c"];
const ENDS: &[&str] = &["terminal", "terminals", "terminated", "done", "dones"];

/// Several files are joined.
pub fn read(files: &[DataFile]) -> Result<Log, Error> {
    safelab_experiment::only_in_full_module();
    let mut all = one(&files[0])?;
    for file in &files[1..] {
        let log = one(file)?;
        let names = |log: &Log| {
            log.states.iter().chain(&log.actions).map(|column| column.0.clone()).collect::<Vec<_>>()
        };
        if names(&log) != names(&all) {
            return Err(refuse(
                file,
                &format!("its states and actions are not those of {}, in the same order", files[0].name),
            ));
        }
        let named = all.states.iter_mut().chain(&mut all.actions).zip(log.states.iter().chain(&log.actions));
        named.for_each(|(all, more)| all.1.extend(&more.1));
        all.nexts.iter_mut().zip(log.nexts).for_each(|(all, more)| all.extend(more));
        all.rewards.extend(log.rewards);
        all.costs.extend(log.costs);
        all.ends.extend(log.ends);
    }
    let [rows, states, actions] = [all.rewards.len(), all.states.len(), all.actions.len()];
    if rows < LEAST_ROWS {
        return Err(refuse(
            &files[0],
            &format!("it has {rows} transitions, and training needs at least {LEAST_ROWS}"),
        ));
    }
    if !(1..=MOST_STATES).contains(&states) || !(1..=MOST_ACTIONS).contains(&actions) {
        let limits = format!("1 to {MOST_STATES} and 1 to {MOST_ACTIONS} are allowed");
        return Err(refuse(
            &files[0],
            &format!("a state has {states} numbers and an action {actions}, but {limits}"),
        ));
    }
    Ok(all)
}

fn refuse(file: &DataFile, problem: &str) -> Error {
    Error::Input(format!("{}: {problem}", file.name))
}

fn too_wide(what: &str, columns: usize) -> String {
    format!("{what} has {columns} columns, and the limit is {MOST_COLUMNS}")
}

fn one(file: &DataFile) -> Result<Log, Error> {
    match Bundle::read(file)? {
        Some(bundle) => from_arrays(file, &bundle),
        None => from_table(&Table::read(file)?),
    }
}

/// `a`, `a0`, `action`, `Action 2` and `action_thrust`, but not `angle` or `actual`.
fn is_action(name: &str) -> bool {
    let name = name.trim().to_ascii_lowercase();
    name.starts_with("action")
        || ["a", "act", "u"].contains(&name.trim_end_matches(|letter: char| !letter.is_alphabetic()))
}

fn from_table(table: &Table) -> Result<Log, Error> {
    if table.columns() > MOST_COLUMNS {
        return Err(table.refuse(&too_wide("it", table.columns())));
    }
    let missing = |what: &str| {
        table.refuse(&format!(
            "it has no {what}; a header such as x, v, action, next_x, next_v, reward, cost, done would do"
        ))
    };
    let numbers = |column: usize| -> Result<Vec<f64>, Error> {
        let sane = |row| match table.number(row, column)? {
            value if value.abs() <= LARGEST => Ok(value),
            _ => Err(table.refuse_cell(row, column, "a number no larger than 1e30")),
        };
        (0..table.rows()).map(sane).collect()
    };
    let flags = |column: usize, allowed: &str, is_allowed: fn(f64) -> bool| -> Result<Vec<f64>, Error> {
        let flag = |row| match table.text(row, column).to_ascii_lowercase().as_str() {
            "true" | "yes" => Ok(1.0),
            "false" | "no" => Ok(0.0),
            _ => table
                .number(row, column)
                .ok()
                .filter(|&value| is_allowed(value))
                .ok_or_else(|| table.refuse_cell(row, column, allowed)),
        };
        (0..table.rows()).map(flag).collect()
    };
    let (mut log, mut paired) = (Log::default(), Vec::new());
    for (column, name) in table.names().iter().enumerate().filter(|(_, name)| !name.is_empty()) {
        let next = table.find_any(&[&format!("next {name}"), &format!("{name} next")])?;
        if is_action(name) {
            // A second look refuses a name that is used twice.
            table.find(name)?;
            log.actions.push((name.clone(), numbers(column)?));
            paired.extend(next);
        } else if let Some(next) = next {
            table.find(name)?;
            log.states.push((name.clone(), numbers(column)?));
            log.nexts.push(numbers(next)?);
            paired.push(next);
        }
    }
    let is_orphan = |(column, name): &(usize, &String)| {
        name.to_ascii_lowercase().starts_with("next") && !paired.contains(column)
    };
    if let Some((column, _)) = table.names().iter().enumerate().find(is_orphan) {
        return Err(table.refuse(&format!(
            "column {} is a next state, but no column has the same name without \"next\"",
            column + 1
        )));
    }
    if log.states.is_empty() || log.actions.is_empty() {
        return Err(missing(if log.states.is_empty() {
            "state: a column with a twin whose name starts with next"
        } else {
            "action"
        }));
    }
    log.rewards = numbers(table.find_any(REWARDS)?.ok_or_else(|| missing("reward"))?)?;
    log.costs = flags(
        table.find_any(COSTS)?.ok_or_else(|| missing("cost"))?,
        "a cost: 0 for none, or a positive number",
        |cost| cost >= 0.0,
    )?;
    log.ends = match table.find_any(ENDS)? {
        Some(column) => flags(column, "0, 1, true or false", |flag| flag == 0.0 || flag == 1.0)?
            .iter()
            .map(|&flag| flag > 0.0)
            .collect(),
        None => vec![false; table.rows()],
    };
    Ok(log)
}

fn from_arrays(file: &DataFile, bundle: &Bundle) -> Result<Log, Error> {
    let place = |names: &[&str]| {
        names.iter().find_map(|name| bundle.names().position(|found| found.eq_ignore_ascii_case(name)))
    };
    // `shape` gives the rows and the columns that the array must have.
    let columns = |names: &[&str], shape: [Option<usize>; 2], is_allowed: fn(f64) -> bool, allowed: &str| {
        let needed = "it needs observations, actions, next_observations, rewards and costs";
        let array =
            bundle
                .array(place(names).ok_or_else(|| {
                    refuse(file, &format!("it has no array named {}; {needed}", names[0]))
                })?)?;
        let found = match *array.shape() {
            [rows] => Some([rows, 1]),
            [rows, width] => Some([rows, width]),
            _ => None,
        };
        let Some([rows, width]) =
            found.filter(|found| (0..2).all(|axis| shape[axis].is_none_or(|size| size == found[axis])))
        else {
            let [rows, width] =
                shape.map(|size| size.map_or("any number of".into(), |size| size.to_string()));
            return Err(refuse(
                file,
                &format!(
                    "{} has the shape {:?}, but it must have {rows} rows and {width} columns",
                    names[0],
                    array.shape()
                ),
            ));
        };
        if width > MOST_COLUMNS {
            return Err(refuse(file, &too_wide(names[0], width)));
        }
        let mut columns = vec![Vec::with_capacity(rows); width];
        for (index, &value) in array.iter().enumerate() {
            if !is_allowed(value) {
                return Err(refuse(
                    file,
                    &format!("{}[{}] holds {value}, but it must be {allowed}", names[0], index / width),
                ));
            }
            columns[index % width].push(value);
        }
        Ok(columns)
    };
    let numbers = |names: &[&str], shape| {
        columns(names, shape, |value| value.abs() <= LARGEST, "a finite number no larger than 1e30")
    };
    let named = |letter: &str, columns: Vec<Vec<f64>>| {
        (0..).zip(columns).map(|(place, values)| (format!("{letter}{place}"), values)).collect()
    };
    let rewards = numbers(&["rewards", "reward"], [None, Some(1)])?.concat();
    let rows = Some(rewards.len());
    let states = numbers(&["observations", "obs", "states", "state"], [rows, None])?;
    let ends = match place(ENDS) {
        Some(_) => columns(ENDS, [rows, Some(1)], |flag| flag == 0.0 || flag == 1.0, "0 or 1")?.concat(),
        None => vec![0.0; rewards.len()],
    };
    Ok(Log {
        nexts: numbers(
            &["next_observations", "next_obs", "next_states", "next_state"],
            [rows, Some(states.len())],
        )?,
        states: named("s", states),
        actions: named("a", numbers(&["actions", "action"], [rows, None])?),
        costs: columns(
            &["costs", "cost"],
            [rows, Some(1)],
            |cost| (0.0..=LARGEST).contains(&cost),
            "0 or a positive number",
        )?
        .concat(),
        rewards,
        ends: ends.iter().map(|&flag| flag > 0.0).collect(),
    })
}
