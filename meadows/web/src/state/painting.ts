/** A function that runs `work` before the next paint, once however often it is called. */
export function oncePerPaint(work: () => void): () => void {
  let due = false;
  return () => {
    if (due) return;
    due = true;
    requestAnimationFrame(() => {
      due = false;
      work();
    });
  };
}
