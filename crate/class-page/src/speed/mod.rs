//! `#/speed`: each kernel on the visitor's CPU and GPU.

mod race;

use leptos::prelude::*;
use safelab_experiment::Error;
use safelab_figure::Table;
use safelab_page::figure::table;
use safelab_page::host::host;
use safelab_page::share::CopyButton;
use wasm_bindgen_futures::{JsFuture, spawn_local};

use self::race::{RACES, Race, Times};
use crate::batch::Batch;
use crate::title;

const COLUMNS: [&str; 5] = ["Kernel", "CPU (s)", "GPU (s)", "CPU ÷ GPU", "Answers"];

fn cells(race: &Race, times: Option<&Result<Times, Error>>) -> Vec<String> {
    let seconds = |seconds: f64| format!("{seconds:.3}");
    let none = || String::from("–");
    let measured = match times {
        None => [none(), none(), none(), none()],
        Some(Err(error)) => [none(), none(), none(), error.to_string()],
        Some(Ok(Times { cpu_seconds, gpu: Err(error) })) => {
            let cause = error.to_string();
            [seconds(*cpu_seconds), none(), none(), cause.split(';').next().unwrap_or_default().into()]
        }
        Some(Ok(Times { cpu_seconds, gpu: Ok((gpu_seconds, agree)) })) => [
            seconds(*cpu_seconds),
            seconds(*gpu_seconds),
            format!("{:.2}", cpu_seconds / gpu_seconds),
            if *agree { "agree" } else { "DIFFER" }.into(),
        ],
    };
    [race.kernel.into()].into_iter().chain(measured).collect()
}

pub fn page() -> AnyView {
    title("Speed on this device");
    let (machine, is_long) = (RwSignal::new(String::new()), RwSignal::new(false));
    let (results, batch) = (RwSignal::new(Vec::new()), Batch::new());
    spawn_local(async move {
        let text = JsFuture::from(host().describe_machine()).await.ok().and_then(|text| text.as_string());
        machine.try_set(text.unwrap_or_default());
    });
    let start = move |long| {
        is_long.set(long);
        results.set(Vec::new());
        batch.each(RACES.iter().collect(), async move |race| {
            let times = race.run(long).await;
            results.write().push(times);
        });
    };
    let rows = move || -> Vec<Vec<String>> {
        RACES.iter().enumerate().map(|(index, race)| cells(race, results.read().get(index))).collect()
    };
    let text = Callback::new(move |()| {
        let lines: Vec<String> = untrack(rows).iter().map(|row| row.join(" | ")).collect();
        let size = if is_long.get_untracked() { "long" } else { "short" };
        let (machine, header) = (machine.get_untracked(), COLUMNS.join(" | "));
        Some(format!(
            "safelab, {size} runs. {machine}\n\n{header}\n---|---|---|---|---\n{}\n",
            lines.join("\n")
        ))
    });
    view! {
        <main class="tool speed">
            <h1>"How fast is it on this device?"</h1>
            <p class="lede">
                "Each GPU kernel does the same work on your CPU and on your GPU, and the two answers are compared. "
                "A time is that of a whole run or figure, so it includes the parts that always use the CPU."
            </p>
            <div class="buttons">
                <button on:click=move |_| start(false)>"Check with short runs"</button>
                <button on:click=move |_| start(true)>"Time long runs"</button>
                <CopyButton label="Copy the result" text disabled=Signal::derive(move || results.read().len() < RACES.len()) />
                {batch.view()}
            </div>
            {move || table(Table { columns: COLUMNS.map(String::from).into(), rows: rows() })}
            <p class="help">
                "A ratio above 1 means that the GPU was faster. Short runs are too small for it to gain. "
                "Answers agree when every metric is within its tolerance, and every mark of the kernel's figure within 2% in size. "
                "Nothing is sent anywhere."
            </p>
            <p class="help" data-testid="machine">{machine}</p>
        </main>
    }
    .into_any()
}
