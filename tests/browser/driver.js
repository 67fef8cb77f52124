// Uses a report's timeline as a reader would, and leaves what went wrong in <body data-verdict>.
"use strict";

const faults = [];
addEventListener("error", (event) => faults.push(`script error: ${event.message}`));

function expect(holds, rule) {
  if (!holds) faults.push(`not so: ${rule}`);
}

function useTimeline(root) {
  const canvas = root.querySelector("canvas");
  const box = canvas.getBoundingClientRect();
  const view = () => ({ range: root.querySelector("output").value, image: canvas.toDataURL() });
  const same = (one, other) => one.range === other.range && one.image === other.image;
  const press = (label) =>
    [...root.querySelectorAll("button")].find((button) => button.textContent === label).click();
  const send = (Kind, type, x, y, more = {}) =>
    canvas.dispatchEvent(new Kind(type, { clientX: box.left + x, clientY: box.top + y, ...more }));
  const expectToMove = (what, action) => {
    const before = view();
    action();
    const after = view();
    expect(after.range !== before.range && after.image !== before.image, `${what} moves the view`);
  };

  const whole = view();
  const stepTime = document.querySelector(".answer b").textContent;
  const shownEnd = parseFloat(whole.range.split(" to ")[1]);
  expect(whole.range.startsWith("0 to "), "the view starts at 0");
  expect(Math.abs(shownEnd / parseFloat(stepTime) - 1) < 0.01, "the view ends with the step");

  expectToMove("Zoom in", () => press("Zoom in"));
  expectToMove("dragging", () => {
    send(PointerEvent, "pointerdown", 600, 40);
    send(PointerEvent, "pointermove", 500, 40);
    send(PointerEvent, "pointerup", 500, 40);
  });
  expectToMove("the wheel", () => send(WheelEvent, "wheel", 600, 40, { deltaY: -99, ctrlKey: true }));
  expectToMove("an arrow key", () => send(KeyboardEvent, "keydown", 0, 0, { key: "ArrowLeft" }));
  press("Whole step");
  expect(same(view(), whole), "Whole step brings the first view back");
  press("Zoom out");
  expect(same(view(), whole), "the view is never wider than the step");

  const tips = [];
  for (let y = 0; y < box.height; y += 5) {
    send(PointerEvent, "pointermove", 200, y);
    tips.push(root.querySelector(".tip").textContent);
  }
  expect(tips.some((tip) => tip.includes("window.injected=true")), "pointing at a span names it");

  root.querySelector("input").click();
  expect(view().image !== whole.image, "what is off the critical path can be dimmed");
}

addEventListener("load", () => {
  try {
    useTimeline(document.querySelector(".timeline"));
  } catch (error) {
    faults.push(String(error));
  }
  expect(!window.injected, "a node's name stays text");
  document.body.dataset.verdict = faults.join("; ") || "passed";
});
