// What an embedded panel does differently: it waits to be seen, and shrinks to fit its frame.

/**
 * Resolves once the frame has scrolled into view.
 * @param {HTMLElement} content
 */
export function prepare(content) {
  document.body.classList.add("embedded");
  const fit = () => {
    content.style.scale = String(Math.min(1, innerHeight / content.offsetHeight));
  };
  new ResizeObserver(fit).observe(content);
  addEventListener("resize", fit);
  return new Promise((resolve) => {
    new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && resolve(true)).observe(
      content,
    );
  });
}
