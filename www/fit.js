// Shrinks an embed to its frame, and a projected step to the screen, since neither is meant to be scrolled.

/** On a narrow screen, smaller text than this could not be read, so the rest scrolls. */
const LEAST_NARROW_SCALE = 0.8;
const NARROW_PX = 600;

/** @param {HTMLElement} app */
export function keepFitted(app) {
  const fit = () => {
    const content = /** @type {HTMLElement | null} */ (
      document.querySelector(".embedded #app, .stage, .projected .step")
    );
    if (!content) return;
    content.style.scale = "";
    const { top, height } = content.getBoundingClientRect();
    const floor = document.querySelector(".remote")?.getBoundingClientRect().top ?? innerHeight;
    const scale = Math.min(1, (floor - top - scrollY) / height);
    const least = innerWidth < NARROW_PX ? LEAST_NARROW_SCALE : 0;
    content.style.scale = String(Math.max(scale, least));
    document.documentElement.classList.toggle("fitted", scale >= least);
  };
  new ResizeObserver(fit).observe(app);
  addEventListener("resize", fit);
}
