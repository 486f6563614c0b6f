// An embedded panel waits to be seen.

/**
 * Resolves once the frame has scrolled into view.
 * @param {HTMLElement} content
 */
export function prepare(content) {
  document.body.classList.add("embedded");
  return new Promise((resolve) => {
    new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && resolve(true)).observe(
      content,
    );
  });
}
