// The inspector: `mount(parent)` shows its page, and `run(link, options)` gives its report.
