//! One kernel's work on the CPU and on the GPU, and whether the two agree.

use js_sys::Date;
use safelab_experiment::protocol::{Reply, Request};
use safelab_experiment::{Error, Experiment, Likeness, Timing};
use safelab_figure::{Figure, Mark, Shape};
use safelab_page::{catalogue, compute};

/// How far a mark's size may stray on the GPU, as a share.
const TOLERANCE: f32 = 0.02;

pub struct Race {
    pub kernel: &'static str,
    /// A run that leans on the kernel.
    link: &'static str,
    /// Settings that make it short, and long.
    sizes: [&'static str; 2],
    /// The figure that shows the kernel's result, where no metric does.
    figure: Option<&'static str>,
}

pub static RACES: [Race; 8] = [
    Race {
        kernel: "bandit: learners",
        link: "bandit?preset=disc-gap&methods=epoch&horizon=2^20",
        sizes: ["seeds=64", "seeds=16384"],
        figure: None,
    },
    Race {
        kernel: "lqr: rollouts",
        link: "lqr?methods=truncated&seeds=1",
        sizes: ["pairs=256&iterations=20", "pairs=16384&iterations=100"],
        figure: None,
    },
    Race {
        kernel: "flow: sampling",
        link: "flow?preset=spiral&methods=vesflow&steps=8&strength=0.3&seeds=1",
        sizes: ["particles=16384", "particles=1048576"],
        figure: None,
    },
    Race {
        kernel: "flow: training",
        link: "flow?backbone=learned&methods=unedited&seeds=1",
        sizes: ["train_steps=100&particles=1024", "train_steps=4000"],
        figure: None,
    },
    Race {
        kernel: "ssm: reachability",
        link: "ssm?preset=point-mass&methods=ssm&seeds=1&updates=0",
        sizes: ["", ""],
        figure: Some("world"),
    },
    Race {
        kernel: "ssm: denoising",
        link: "ssm?preset=quadrotor&methods=ssm&seeds=1&updates=0",
        sizes: ["", ""],
        figure: Some("decision"),
    },
    Race {
        kernel: "safecut: neighbours",
        link: "safecut?instance=clusters&methods=unadapted&seeds=1",
        sizes: ["rows=2000&features=64", "rows=12000&features=512"],
        figure: Some("gate"),
    },
    Race {
        kernel: "ssl-bias: the map",
        link: "ssl-bias?methods=descent&steps=200",
        sizes: ["seeds=1", "seeds=64"],
        figure: Some("map"),
    },
];

#[derive(Clone)]
pub struct Times {
    pub cpu_seconds: f64,
    /// The seconds and whether the answers agree, or why the GPU did not run.
    pub gpu: Result<(f64, bool), Error>,
}

impl Race {
    pub async fn run(&self, is_long: bool) -> Result<Times, Error> {
        let [short, long] =
            self.sizes.map(|size| Experiment::parse(&format!("{}&{size}", self.link), catalogue()));
        let (short, long) = (short?, long?);
        let mut timed = if is_long { long } else { short.clone() };
        let (cpu_seconds, on_cpu) = self.time(&short, &timed, "cpu").await?;
        if let Reply::Report(report) = &on_cpu {
            timed = Experiment::parse(&report.link, catalogue())?;
        }
        let gpu = self.time(&short, &timed, "gpu").await;
        Ok(Times { cpu_seconds, gpu: gpu.map(|(seconds, on_gpu)| (seconds, self.agree(&on_cpu, &on_gpu))) })
    }

    /// The short run goes first, untimed, so that downloads and compilers do not count.
    async fn time(
        &self,
        short: &Experiment,
        timed: &Experiment,
        backend: &str,
    ) -> Result<(f64, Reply), Error> {
        let spec = timed.spec;
        let scene =
            self.figure.and_then(|id| spec.figure(id)).filter(|figure| figure.timing != Timing::Report);
        let run = async |mut experiment: Experiment| {
            experiment.set("backend", backend)?;
            let (link, scene) = (experiment.link(), scene.map(|figure| figure.id.clone()));
            let request = Request { link, scene, confirmed: true, ..Request::default() };
            compute::forget_results(&spec.id);
            compute::last_reply(&spec.id, request, |_| ()).await
        };
        run(short.clone()).await?;
        let start_ms = Date::now();
        let reply = run(timed.clone()).await?;
        Ok(((Date::now() - start_ms) / 1000.0, reply))
    }

    fn agree(&self, on_cpu: &Reply, on_gpu: &Reply) -> bool {
        let metrics_agree = match on_gpu {
            Reply::Report(report) => report.replay.as_ref().is_some_and(|it| it.status == Likeness::Agrees),
            _ => true,
        };
        let figures_agree = self.figure.is_none_or(|id| {
            let [cpu, gpu] = [on_cpu, on_gpu].map(|reply| mark_sizes(reply, id));
            let is_close = |(cpu, gpu): (&f32, &f32)| (cpu - gpu).abs() <= TOLERANCE * cpu;
            !cpu.is_empty() && cpu.len() == gpu.len() && cpu.iter().zip(&gpu).all(is_close)
        });
        metrics_agree && figures_agree
    }
}

/// The mean magnitude of each mark's numbers. Marks need not match point for point: rounding can move a contour.
fn mark_sizes(reply: &Reply, id: &str) -> Vec<f32> {
    let figures: &[Figure] = match reply {
        Reply::Report(report) => &report.figures,
        Reply::Scene(figure) => std::slice::from_ref(figure),
        _ => &[],
    };
    let size = |mark: &Mark| {
        let values = match &mark.shape {
            Shape::Raster(raster) => &raster.values,
            _ => mark.points.as_flattened(),
        };
        values.iter().map(|value| value.abs()).sum::<f32>() / values.len().max(1) as f32
    };
    let panels = figures.iter().filter(|figure| figure.id == id).flat_map(|figure| &figure.panels);
    panels.flat_map(|panel| &panel.marks).map(size).collect()
}
